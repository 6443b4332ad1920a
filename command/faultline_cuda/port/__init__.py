"""`faultline port`: rewrites the user's files to use Faultline's types.

It edits files as they are written, so it cannot use the compiler's preprocessor. `project` expands
macros itself, and remembers where each token is written. `selection` chooses the declarations that
only ever hold a pointer with bounds. `declarations`, `uses` and `bindings` edit those, their uses
and the launches, and `changes` maps each edit back to a file. `plan` runs these steps.

No edit may change what a program does, and code that is in doubt stays as it is. `mentions` says
whether a new type could show anywhere, `references` whether a copy could stand for a variable, and
`pasting` whether copied text means the same. `sizes` says whether a count has kept its value.

`trial` then builds the plan in a mirror of the tree, in both modes. After an error it asks for a
plan with fewer edits, until one compiles. It runs `check` on the result to say what is left, which
is why this package imports that one.
"""
