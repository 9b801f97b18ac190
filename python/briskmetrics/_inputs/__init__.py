"""Whatever users pass, turned into the few forms that the kernels read."""
