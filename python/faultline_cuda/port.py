def port(*a): return 2
