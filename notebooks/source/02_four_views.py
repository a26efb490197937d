# %% [markdown]
# # 02 · One convolution, four views
#
# **Is a convolution a new kind of layer, or an old one in disguise?**
#
# You know it as a sliding window. It is also a set of equations, a matrix with nearly nothing in it, and one ordinary
# matrix product. Each view explains something that the others hide. By the end you will be able to:
#
# - write one convolution in all four ways;
# - say exactly how it differs from a dense layer, and what that saves;
# - run a convolution backwards, and say why training needs that;
# - trace every number through a small network, in a spreadsheet.
#
# Allow about 50 minutes.

# %%
import sys
import timeit
from functools import partial
from pathlib import Path

import pandas as pd
import torch
import torch.nn.functional as F
from IPython.display import HTML, display

from convbook import finding, write_spreadsheet
from convbook.datasets import load_digits
from convbook.exercises import check
from convbook.plots import draw_image, show, show_images, subplots
from convbook.spreadsheet import spreadsheet_values
from convbook.widgets.four_views import FourViews

# %% [markdown]
# ## 1. A sliding window
#
# Our example is small enough to check in your head. The kernel's four weights all differ, so that we can follow each
# one. `conv` is lesson 01's wrapper for `F.conv2d`.


# %%
def conv(image, kernel, **options):
    return F.conv2d(image[None, None], kernel[None, None], **options)[0, 0]


image = torch.tensor([[3.0, 1, 4, 1], [5, 9, 2, 6], [5, 3, 5, 8], [9, 7, 0, 3]])
kernel = torch.tensor([[1.0, 2], [-1, -3]])
output = conv(image, kernel)
show_images(
    {"image": image, "kernel": kernel, "output": output},
    "A 4 by 4 image, a 2 by 2 kernel, and their 3 by 3 output.",
    scale="signed",
    numbers=True,
    size=1.9,
)

# %% [markdown]
# The first output is 1·3 + 2·1 − 1·5 − 3·9 = −27. Here are all nine, a window at a time:

# %% tags=["nbval-check-output"]
by_window = [[(image[r : r + 2, c : c + 2] * kernel).sum() for c in range(3)] for r in range(3)]
finding("the sliding window gives torch's output", torch.allclose(torch.tensor(by_window), output))

# %% [markdown]
# ## 2. Equations
#
# Now forget that the pixels stand in a square. Number them in reading order, `x0` to `x15`, and the outputs `y0` to
# `y8`. Laying a grid out in one row like this is called **flattening** it.

# %%
x = image.flatten()
numbering = torch.arange(16).view(4, 4)
numbering

# %% [markdown]
# **Predict:** each output has an equation. Which four pixels appear in that of `y4`, the middle output?

# %%
equations = []
for r in range(3):
    for c in range(3):
        pixels = numbering[r : r + 2, c : c + 2].flatten().tolist()
        equations.append(list(zip(kernel.flatten().tolist(), pixels)))

for number, terms in enumerate(equations):
    print(f"y{number} =", " ".join(f"{weight:+g}·x{pixel:<2}" for weight, pixel in terms))

# %% tags=["nbval-check-output"]
by_equations = torch.tensor([sum(weight * x[pixel] for weight, pixel in terms) for terms in equations])
finding("the equations give torch's output", torch.allclose(by_equations, output.flatten()))

# %% [markdown]
# Pixels 5, 6, 9 and 10. Every equation is **linear**, a weighted sum just as in linear regression. But read down the
# list, and two things stand out: each equation uses only four of the sixteen pixels, and all use the same four weights.
#
# ## 3. One sparse matrix
#
# Linear equations fit in a matrix, with a row for each output and a column for each input. A pixel that an equation
# doesn't use gets a 0.
#
# **Predict:** of the matrix's 9 × 16 = 144 entries, how many are not zero? How many *different* values are among those?

# %%
matrix = torch.zeros(9, 16)
for row, terms in enumerate(equations):
    for weight, pixel in terms:
        matrix[row, pixel] = weight

figure, axes = subplots(size=(6.4, 3.7))
draw_image(axes, matrix, "signed", numbers=True)
axes.set_xticks(range(16), [f"x{n}" for n in range(16)])
axes.set_yticks(range(9), [f"y{n}" for n in range(9)])
axes.grid(False)
show(figure, "A 9 by 16 matrix that is mostly zeros. The four weights run down it in diagonal stripes.")

# %% tags=["nbval-check-output"]
finding("the matrix times the pixels gives torch's output", torch.allclose(matrix @ x, output.flatten()))
used = matrix[matrix != 0]
finding("36 entries are not zero, and they hold only 4 values", (len(used), len(used.unique())) == (36, 4))

# %% [markdown]
# (`@` is the matrix product.) With the matrix called $W$, the whole convolution is
#
# $$y = W x$$
#
# That is also the formula of a **dense layer** (`nn.Linear`), in which every output has a weight of its own for every
# input. So a convolution *is* a dense layer, under two rules:
#
# - It is **sparse**: most weights are fixed at zero. This says that *nearby pixels belong together*.
# - Its weights are **tied**: every row reuses the same ones. This says that *a pattern means the same anywhere*.
#
# A dense layer could learn these rules, given enough photos. A convolution is born knowing them.
#
# ### Exercise 1: the matrix in one dimension
#
# A signal, such as a sound, is one row of `n` numbers, and its `kernel` is one row of `k` weights. Return the matrix
# that convolves them, with no padding.


# %% tags=["exercise"]
def matrix_1d(kernel, n):
    return ...


check("matrix_1d", matrix_1d)

# %% [markdown]
# <details><summary>Hint</summary>
#
# There are `n - k + 1` outputs. Start from zeros. Each row holds the kernel, one place further right than the last.
#
# </details>
# <details><summary>Solution</summary>
#
# ```python
# def matrix_1d(kernel, n):
#     k = len(kernel)
#     matrix = torch.zeros(n - k + 1, n)
#     for row in range(len(matrix)):
#         matrix[row, row : row + k] = kernel
#     return matrix
# ```
#
# </details>
#
# ## 4. Unfold, then multiply
#
# That matrix repeats the weights and lists each pixel once. We can do the opposite: list the weights once, and repeat
# the pixels. `F.unfold` takes an image of the shape (channels, rows, columns), and flattens each window into a column.
# Here `[None]` gives our image its one channel, and `.T` turns the columns into rows.

# %%
patches = F.unfold(image[None], kernel_size=2).T
show_images(
    {"patches": patches, "@ kernel": kernel.view(4, 1), "= output": patches @ kernel.view(4, 1)},
    "Nine patches of four pixels, times a column of four weights, give a column of nine outputs.",
    scale="signed",
    numbers=True,
    size=2.2,
)

# %% tags=["nbval-check-output"]
finding(
    "the patches times the kernel give torch's output", torch.allclose(patches @ kernel.flatten(), output.flatten())
)

# %% [markdown]
# This time no work is wasted on zeros, and processors are very good at large matrix products. Many fast convolutions
# work this way, under the name *im2col*. The price is memory: each pixel is copied once for each window that holds it.
#
# Here are the four views together. **Point at an output**, or at a row of the matrix: its window, equation, matrix row
# and patch light up.
#
# **Predict**, then try: what does a stride of 2 do to the matrix? And padding: does it add columns, or rows?

# %%
FourViews(image, kernel)

# %% [markdown]
# A stride deletes rows. Padding adds rows but no columns: its zeros are not inputs, so the weights that fall on them
# simply drop out of the equation. Edit one weight, too, and watch it change in every row. That is what *tied* means.
#
# ### Exercise 2: a whole layer as one product
#
# `image` has the shape (channels, rows, columns), and `kernels` has (kernels, channels, $k$, $k$). Compute the layer's
# output, of shape (kernels, output rows, output columns), with `F.unfold` and one `@`. This image
# already has its channels, so it needs no `[None]`.


# %% tags=["exercise"]
def layer_by_unfold(image, kernels):
    return ...


check("layer_by_unfold", layer_by_unfold)

# %% [markdown]
# <details><summary>Hint</summary>
#
# `F.unfold(image, k)` has a *column* for each window, holding all its channels. `kernels.flatten(1)` has a *row* for
# each kernel, in the same order. After the product, `.view(...)` folds each row back into a grid.
#
# </details>
# <details><summary>Solution</summary>
#
# ```python
# def layer_by_unfold(image, kernels):
#     k = kernels.shape[-1]
#     _, height, width = image.shape
#     sums = kernels.flatten(1) @ F.unfold(image, k)
#     return sums.view(len(kernels), height - k + 1, width - k + 1)
# ```
#
# </details>
#
# ## 5. What the two rules save
#
# Let us set a 3 × 3 convolution against a dense layer with the same inputs and outputs. A dense layer multiplies once
# by each weight. The convolution uses its nine weights again for every output.
#
# **Predict:** on a 64 × 64 thumbnail, how many weights does the dense layer need?


# %%
def microseconds(work):
    return 1e6 * min(timeit.repeat(work, number=1, repeat=30))


def compare(n):
    picture, weights = torch.rand(n, n), torch.rand(3, 3)
    outputs = conv(picture, weights).numel()
    dense = torch.rand(outputs, n * n)
    return {
        ("weights", "conv"): 9,
        ("weights", "dense"): dense.numel(),
        ("multiplications", "conv"): 9 * outputs,
        ("multiplications", "dense"): dense.numel(),
        ("microseconds", "conv"): microseconds(partial(conv, picture, weights)),
        ("microseconds", "dense"): microseconds(partial(torch.mv, dense, picture.flatten())),
    }


costs = pd.DataFrame({f"{n} × {n}": compare(n) for n in (8, 28, 64)}).T
costs.map("{:,.0f}".format)

# %% tags=["nbval-check-output"]
ratio = costs.xs("dense", axis=1, level=1) / costs.xs("conv", axis=1, level=1)
finding("at 64 × 64, the dense layer has over a million times the weights", ratio.loc["64 × 64", "weights"] > 1e6)
finding("and does over 400 times the multiplications", ratio.loc["64 × 64", "multiplications"] > 400)

# %% [markdown]
# Nearly 16 million, against nine. Doubling the side of the image makes about 4 times the work for the convolution, and
# 16 times for the dense layer. Your times will differ from ours, but expect the saving to be lost on a tiny image, in the
# fixed cost of starting a convolution. On a
# 12-megapixel photo, the dense layer's weights would fill over 500 terabytes.
#
# The weights matter even more than the time: nine numbers can be learned from a few examples, and millions cannot.
#
# ## 6. The transpose: running it backwards
#
# Our matrix takes 16 numbers to 9. Its **transpose** $W^\top$, with rows and columns swapped, takes 9 numbers to 16. So
# it turns something shaped like the output into something shaped like the image.
#
# **Predict:** give it an output that is 1 in the middle and 0 elsewhere. What image comes back?

# %%
one = torch.zeros(3, 3)
one[1, 1] = 1
two = one.clone()
two[0, 0] = 2

show_images(
    {
        "one value": one,
        "through the transpose": (matrix.T @ one.flatten()).view(4, 4),
        "two values": two,
        "through the transpose ": (matrix.T @ two.flatten()).view(4, 4),
    },
    "One value becomes a copy of the kernel. Two values become two scaled copies, added where they overlap.",
    scale="signed",
    limit=6,
    numbers=True,
)

# %% [markdown]
# The kernel itself. A convolution *gathers* a window into one number; its transpose *stamps* the kernel back onto that
# window, scaled by the number, and overlapping stamps add up. This is the **transposed convolution**, which networks
# use to turn small maps into large ones. It restores the shape, but it is not an inverse: the image does not come back.

# %% tags=["nbval-check-output"]
stamped = F.conv_transpose2d(output[None], kernel[None, None])[0]
finding(
    "torch's transposed convolution is the matrix's transpose",
    torch.allclose(stamped.flatten(), matrix.T @ output.flatten()),
)
finding("it does not give the image back", not torch.allclose(stamped, image))

# %% [markdown]
# It has a second job, in every training step. Take a toy loss, $2\,y_0 + y_4$: each output times its number in our grid
# `two`. Those numbers are then the loss's **gradient** for the outputs, $g$. They say how much the loss rises when each
# output rises by 1.
#
# What if pixel $x_5$ rises by 1? By the equations, $y_0$ changes by −3 and $y_4$ by +1, so the loss changes by
# 2 × (−3) + 1 × 1 = −5. Find that −5 in the last picture above: we have just multiplied $g$ by the pixel's *column* of
# $W$. For all the pixels at once,
#
# $$\text{gradient for } x \;=\; W^\top g$$
#
# That is how `.backward()` passes the gradient from one layer to the layer before. Let us catch it in the act.

# %% tags=["nbval-check-output"]
tracked = image.clone().requires_grad_()
loss = (conv(tracked, kernel) * two).sum()
loss.backward()
finding("torch's gradient is the transpose times g", torch.allclose(tracked.grad.flatten(), matrix.T @ two.flatten()))

# %% [markdown]
# ### Exercise 3: stamp it
#
# Write the transposed convolution with loops. For each number in the grid `values`, add that multiple of the kernel to
# the result, moving `stride` pixels between stamps. With a stride of 2, the result is about twice as wide.


# %% tags=["exercise"]
def stamp(values, kernel, stride):
    return ...


check("stamp", stamp)

# %% [markdown]
# <details><summary>Hint</summary>
#
# The last stamp of `n` starts at `(n - 1) * stride` and is `k` wide, which gives the size. Use `+=`, not `=`.
#
# </details>
# <details><summary>Solution</summary>
#
# ```python
# def stamp(values, kernel, stride):
#     k, (height, width) = len(kernel), values.shape
#     result = torch.zeros((height - 1) * stride + k, (width - 1) * stride + k)
#     for row in range(height):
#         for column in range(width):
#             top, left = row * stride, column * stride
#             result[top : top + k, left : left + k] += values[row, column] * kernel
#     return result
# ```
#
# </details>
#
# ## 7. A whole network in a spreadsheet
#
# If a convolution is only equations, a spreadsheet can run one. Ours sends a handwritten digit, from the MNIST
# collection, through a small **convolutional neural network** (CNN): two edge kernels, a ReLU, and a second layer that
# reads both channels. Two steps follow that the next lessons explain: *pooling* halves the map, and *dropout* blanks
# values at random. Here is the first of the two channels at each stage.

# %%
digits, labels = load_digits()
which = 0  # any of the 5,000
net = spreadsheet_values(digits[which])
stages = {
    "input": "input",
    "conv1": "convolution 1",
    "relu1": "ReLU",
    "relu2": "layer 2",
    "pooled": "pooling",
    "dropped": "dropout",
}
show_images(
    {title: net[name][0] for name, title in stages.items()},
    "A digit, its horizontal edges, their positive part, a second layer's map, that map halved, and with gaps.",
    scale=["grey"] + ["signed"] * 5,
)

# %% [markdown]
# The next cell writes the file, for Excel, LibreOffice or Google Sheets. Every result in it is a live formula.

# %%
path = Path(f"digit-{which}.xlsx")
if path.exists():
    print(f"{path} is already there, and may hold your edits. Delete it to get a fresh one.")
else:
    write_spreadsheet(path, digits[which])

if "google.colab" in sys.modules:
    from google.colab import files

    files.download(str(path))
else:
    display(HTML(f'<a href="{path}" download="{path}">Download {path}</a> (it is also beside this notebook)'))

print(f"By torch, the dense output is {net['dense']:.4f} and the average-pool output is {net['average_pool']:.4f}.")

# %% [markdown]
# Open it, and find those two numbers at the top of each sheet. They are two ways to boil the last maps down to one
# score. Nothing is trained, so they mean nothing yet. Then try these, predicting each time:
#
# 1. On **Conv1**, click a result and read its formula, then its neighbour's. Which reference moves, and which is pinned
#    with `$`? You are looking at *sparse* and *tied*.
# 2. On **Input**, type 1 into cell P24, in the hole of the 0. How many cells of a result change on **Conv1**? And on **Conv2**?
# 3. On **Conv1**, swap the signs of the first filter. Scroll right to "After ReLU": which edges survive now?
#
# <details><summary>What you should see</summary>
#
# 1. The window moves with the cell, and the weights are pinned.
# 2. A 3 × 3 block, less the places where a weight is 0. Then up to 5 × 5: lesson 01's receptive field, seen from the
#    other end.
# 3. The bottom edges of the strokes, in place of the top ones.
#
# </details>
#
# ## Recap
#
# - A convolution is linear: a sliding window, a set of equations, a sparse matrix, and patches times weights.
# - It is a dense layer that is sparse and has tied weights. Those two rules are assumptions about pictures, and they
#   save nearly all the weights and work.
# - Its transpose stamps the kernel back. That enlarges maps, and carries gradients backwards.
#
# ## Review questions
#
# <details><summary>1. What shape is the matrix of a 3 × 3 convolution on a 28 × 28 image, with no padding?</summary>
#
# 26 × 26 = 676 rows and 784 columns. Each row holds the same nine weights, and 775 zeros.
#
# </details>
# <details><summary>2. Why doesn't torch build that matrix and multiply by it?</summary>
#
# It is almost all zeros, and its size grows with the square of the number of pixels. The unfolded patches grow only in
# step with the pixels.
#
# </details>
# <details><summary>3. Would a convolution suit a table with the columns age, mileage, colour and price?</summary>
#
# No. Neighbouring columns don't belong together, and a pattern in the first two means nothing in the last two. Both
# rules would be false.
#
# </details>
# <details><summary>4. Why can no layer exactly undo our 4 × 4 to 3 × 3 convolution?</summary>
#
# Nine equations cannot fix sixteen unknowns: many images give the same output.
#
# </details>
#
# ## Further reading
#
# - Dumoulin and Visin, [A guide to convolution arithmetic for deep learning](https://arxiv.org/abs/1603.07285), on
#   transposed convolutions.
# - Odena, Dumoulin and Olah, [Deconvolution and checkerboard artifacts](https://distill.pub/2016/deconv-checkerboard/):
#   what happens when stamps overlap unevenly.
# - torch's reference for [`Unfold`](https://pytorch.org/docs/stable/generated/torch.nn.Unfold.html).
#
# Next: lesson 03 shrinks feature maps, and goes looking for a small bear.
