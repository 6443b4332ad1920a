"""Checks device accesses by following each pointer through the source.

Each kernel gets a checked copy, called its twin here, whose extra parameter is a table of its
arguments' bounds (`twins`, `launches`). Every pointer stays raw, and a shadow variable beside it
carries its bounds through assignments and calls (`provenance`, `shadows`, `tracking`). Each access
is wrapped in a check against those bounds (`accesses`). The compiler prints a warning with each
operand's type, from which `census` counts the accesses that are checked.

`instrument` applies all the edits to one file. The C++ that they call is in
native/pointer_tracking/. Only `run` uses this package.
"""
