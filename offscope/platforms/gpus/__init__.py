"""How the runtimes of NVIDIA, AMD and Intel choose device code for a GPU."""
