"""`faultline check`: lists the gaps, the accesses that a checked build would not check in full.

`analysis` handles one file. `gaps` walks its device code twice. The first walk only collects the
expressions whose types matter. `probes` wraps each in a template that makes nvcc print its type,
once for each instantiation. The second walk has those types, and asks `origins` where each raw
pointer was made. `wording` has the message and the fix for each kind of gap.
`mode_differences` uses the same probes to find code that means something else when it is checked.

If a file compiles only in release, `compile_errors` explains the checked build's errors instead.
Nothing is run, and no file of the user's is changed.
"""
