# The CUDA layer.
