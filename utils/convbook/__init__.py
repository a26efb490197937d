"""The shared code of convbook, a notebook course on convolutional networks."""
