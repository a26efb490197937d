# %% [markdown]
# # 01 · Convolutions
#
# **How can nine numbers find every edge in a photo?**
#
# A convolution is the one operation that makes a network good at pictures, and it is only multiplying and adding. By
# the end of this lesson you will be able to:
#
# - compute a convolution by hand, with a loop and with torch;
# - look at a kernel and say what it will find;
# - work out the size of a layer's output, and how much of the photo each output sees;
# - explain how a network finds its kernels for itself.
#
# Allow about 60 minutes. Run each cell with Shift+Enter, and when you meet **Predict**, commit to an answer before you
# run on. Being wrong is the useful part.

# %%
import torch
import torch.nn.functional as F

from convbook import finding, load_image, to_tensor
from convbook.exercises import check
from convbook.plots import show_images
from convbook.widgets.explorer import KernelExplorer
from convbook.widgets.learning import KernelReplay

# %% [markdown]
# Here is where we are heading. On the left is a photo, in the middle are nine numbers, and on the right is what those
# numbers make of the photo. Try a few **presets**, then click one of the nine numbers and type another. The rest of the
# lesson explains what you see, and every other control.

# %%
KernelExplorer("camera", "outline")

# %% [markdown]
# ## 1. An image is numbers
#
# A grey photo, like the one above, is a table with one number for each pixel, from 0 for black to 1 for white. In torch
# such a table is called a **tensor**. Rows count down from the top and columns from the left, both starting at 0.

# %%
photo = to_tensor(load_image("camera").convert("L"))[0]  # "L" means grey; [0] takes its only channel
photo.shape

# %% [markdown]
# Let us zoom in on 8 × 8 pixels, where the bright sky meets the photographer's dark hair.

# %%
detail = photo[64:72, 196:204]
show_images({"rows 64 to 71, columns 196 to 203": detail}, "Pixels: bright above, dark below.", numbers=True, size=3.2)

# %% [markdown]
# An edge is nothing more than this: a place where neighbouring numbers differ.
#
# ## 2. One patch, by hand
#
# To measure that difference we use a **kernel** (also called a filter): a small grid of **weights**. This one
# subtracts the row above from the row below. (Write at least one weight with a decimal point. Otherwise torch makes a
# tensor of integers, and will refuse to convolve a photo with it.)

# %%
horizontal = torch.tensor([
    [-1.0, -1.0, -1.0],
    [ 0.0,  0.0,  0.0],
    [ 1.0,  1.0,  1.0],
])  # fmt: skip

# %% [markdown]
# Lay the kernel on a 3 × 3 **patch** of the image, multiply each pixel by the weight on top of it, and add up the nine
# products.
#
# **Predict:** this patch is bright at the top and dark at the bottom. Will the sum be positive, negative or near zero?

# %%
patch = detail[3:6, 4:7]
products = patch * horizontal
show_images(
    {"patch": patch, "× kernel": horizontal, f"= products, sum {products.sum():.2f}": products},
    "A patch, the kernel, and their nine products, which have a negative sum.",
    scale=["grey", "signed", "signed"],
    limit=1,
    numbers=True,
    size=2,
)

# %% [markdown]
# Negative: the bright row met the −1s, and the dark row met the +1s. Throughout the course, **blue is negative, white
# is zero and red is positive**. On a patch of plain sky, the two rows cancel:

# %%
sky = photo[10:13, 10:13]
print(f"sum on plain sky: {(sky * horizontal).sum():.2f}")

# %% [markdown]
# So one number tells us whether a horizontal edge is here, how strong it is, and which side is brighter.
#
# ## 3. Slide it over the image
#
# A **convolution** does the same at every position. The patch now under the kernel is called the **window**, and the
# grid of sums is a **feature map**: a map of where the kernel found its feature.
#
# **Predict:** `detail` is 8 × 8 and the window must stay inside it. How large is the feature map?


# %%
def convolve(image, kernel):
    k = len(kernel)
    height, width = image.shape
    output = torch.zeros(height - k + 1, width - k + 1)
    for row in range(output.shape[0]):
        for column in range(output.shape[1]):
            window = image[row : row + k, column : column + k]
            output[row, column] = (window * kernel).sum()
    return output


convolve(detail, horizontal).shape

# %% [markdown]
# It is 6 × 6, because a window 3 wide fits in 6 places along 8 pixels. Watch it slide below. **Point at an output
# pixel**, or click one and use the arrow keys, to see its window and its arithmetic. **Play** visits them in the order
# of our loop. Can you find the patch that we did by hand?

# %%
KernelExplorer(detail, horizontal)

# %% [markdown]
# It is output row 3, column 4, counting from 0. In symbols, with image $x$, a $k \times k$ kernel $w$ and output $y$:
#
# $$y_{i,j} = \sum_{a=0}^{k-1} \sum_{b=0}^{k-1} w_{a,b} \; x_{i+a,\,j+b}$$
#
# (Mathematicians flip the kernel first, and call our version *cross-correlation*. Deep learning skips the flip and
# keeps the name: a learned kernel would simply learn to be flipped.)
#
# torch does the same sum far faster with `F.conv2d`. It works on batches of images with several channels each, so it
# wants four axes: (images, channels, rows, columns). Indexing with `None` adds an axis of length 1, and `[0, 0]` takes
# the two extra axes off again.


# %%
def conv(image, kernel, **options):
    return F.conv2d(image[None, None], kernel[None, None], **options)[0, 0]


# %% tags=["nbval-check-output"]
same = torch.allclose(convolve(detail, horizontal), conv(detail, horizontal), atol=1e-5)
finding("our loop and F.conv2d give the same numbers", same)

# %% [markdown]
# ## 4. What kernels find
#
# Nine other weights give another effect. `vertical` is our kernel with rows and columns swapped. `blur` averages the
# window. `sharpen` takes a pixel and adds how much it stands out from its four neighbours.
#
# **Predict:** which of the two edge kernels will show the tripod's upright pole?

# %%
vertical = horizontal.T
blur = torch.ones(3, 3) / 9
sharpen = torch.tensor([[0.0, -1, 0], [-1, 5, -1], [0, -1, 0]])

tripod = photo[150:390, 180:420]
show_images(
    {"photo": tripod, "horizontal": conv(tripod, horizontal), "vertical": conv(tripod, vertical)},
    "The tripod's pole is faint in the map of horizontal edges, and strong in the map of vertical edges.",
    scale=["grey", "signed", "signed"],
    limit=1.5,
)
face = photo[110:200, 190:280]
show_images(
    {"photo": face, "blur": conv(face, blur), "sharpen": conv(face, sharpen)},
    "A face as it is, softened by the blur kernel, and made crisper and grainier by the sharpen kernel.",
)

# %% [markdown]
# The pole belongs to `vertical`: red where the photo brightens from left to right, blue where it darkens. Two rules
# let you read most kernels:
#
# - **A kernel responds most to patches that look like it**: bright where its weights are positive, dark where they
#   are negative.
# - **The sum of the weights says what happens to flat areas.** With a sum of 0 they vanish, and only changes remain.
#   With a sum of 1 they keep their brightness, and the result still looks like a photo.
#
# Test those rules. Type a weight, or drag it up and down. Try `brick`, where the two edge kernels disagree most, then
# upload a photo of your own or choose *draw on a grid*. The explorer shows the output in grey when the weights sum to
# 1, and in blue and red otherwise.

# %%
explorer = KernelExplorer("brick", "horizontal edges")
explorer

# %% [markdown]
# Whatever you build there is yours to use in Python. Change the kernel above, then run this cell again.

# %%
explorer.kernel, explorer.result.shape

# %% [markdown]
# ### Exercise 1: move the picture
#
# Write a 3 × 3 kernel that moves the whole image one pixel to the **right**. The check centres the window on each
# pixel in turn, and treats anything outside the image as 0. If your answer is wrong, it draws what it expected.

# %% tags=["exercise"]
shift_right = ...  # torch.tensor([[...], [...], [...]])

check("shift_right", shift_right)

# %% [markdown]
# <details><summary>Hint</summary>
#
# Stand on an output pixel. If the picture has moved right, which neighbour did this pixel's value come from?
#
# </details>
# <details><summary>Solution</summary>
#
# ```python
# shift_right = torch.tensor([[0.0, 0, 0], [1, 0, 0], [0, 0, 0]])
# ```
#
# Each output copies its *left* neighbour.
#
# </details>
#
# ## 5. ReLU, and a second layer
#
# A feature map answers two questions at once: red for one kind of edge, blue for its opposite. The **ReLU** (rectified
# linear unit), $\max(0, y)$, replaces negative values with zero, so that a map answers just one. Here it is on a
# bright square:

# %%
square = torch.zeros(12, 12)
square[3:9, 3:9] = 1

top_edges = conv(square, horizontal).relu()
left_edges = conv(square, vertical).relu()
show_images(
    {"square": square, "horizontal": conv(square, horizontal), "then ReLU": top_edges, "vertical, ReLU": left_edges},
    "The horizontal kernel marks the square's top in red and its bottom in blue. ReLU leaves only the top.",
    scale=["grey", "signed", "signed", "signed"],
    limit=3,
)

# %% [markdown]
# Feature maps are images too, so we can convolve *them*. Stacked together they are called **channels**. A kernel for
# two channels has a grid of weights for each, and adds everything into one sum. It may also add a constant, its
# **bias**. A set of kernels applied in one go is a **layer**.
#
# Our second layer needs only 1 × 1 grids. It computes `top_edges + left_edges − 3`, then a ReLU.
#
# **Predict:** neither map is ever above 3. Where can the result be above zero?

# %%
edges = torch.stack([top_edges, left_edges])  # 2 channels
both = torch.ones(1, 2, 1, 1)  # 1 kernel, for 2 channels, of 1 x 1 weights
corners = F.conv2d(edges, both, bias=torch.tensor([-3.0])).relu()[0]
show_images(
    {"top edges": top_edges, "left edges": left_edges, "second layer": corners},
    "The second layer is zero everywhere except at the square's top left corner.",
    scale="signed",
    limit=3,
    numbers=True,
)

# %% tags=["nbval-check-output"]
finding("only the square's top left corner is lit", corners.nonzero().tolist() == [[2, 2]])

# %% [markdown]
# Only where *both* edges are present: we have built a corner detector. (A crude one. A strong diagonal edge excites
# both maps too, and would fool it.) This is how deep networks work: edges combine into corners, corners into shapes,
# and shapes into things.
#
# The ReLUs are what make depth worth having. A sum of sums is just another sum, so without them any stack of
# convolutions collapses into a single one:

# %% tags=["nbval-check-output"]
two_layers = conv(photo, horizontal) + conv(photo, vertical)
one_layer = conv(photo, horizontal + vertical)
finding("without ReLU, our two layers equal one kernel", torch.allclose(two_layers, one_layer, atol=1e-5))

# %% [markdown]
# ## 6. Padding, stride and dilation
#
# Three settings decide where the window goes.
#
# | Setting | What it does | Why you would want it |
# |:--|:--|:--|
# | **Padding** $p$ | Adds $p$ zeros on every side of the input | The output stops shrinking |
# | **Stride** $s$ | Moves the window $s$ pixels at a time | A smaller output, so less work later |
# | **Dilation** $d$ | Sets the weights $d$ pixels apart | A wider view from the same weights |
#
# **Predict** the output's size on this 9 × 9 grid, then move the sliders and press **Play**: first with padding 1,
# then adding stride 2, then adding dilation 2. You can draw on the input, too.

# %%
KernelExplorer("draw on a grid", horizontal)

# %% [markdown]
# The sizes are 9, 5 and 4. To see why, count along one side of $n$ pixels. Padding makes it $n + 2p$ long. The window
# spans $d(k-1) + 1$ of those, and the rest is room to move. The window has its starting place, plus one more for each
# whole stride that fits in that room:
#
# $$n_\text{out} = \left\lfloor \frac{n + 2p - d(k-1) - 1}{s} \right\rfloor + 1$$
#
# The brackets $\lfloor\;\rfloor$ mean "round down". Two cases are worth remembering: a 3 × 3 kernel with padding 1
# **keeps** the size, and with stride 2 as well it **halves** it, rounding up.
#
# ### Exercise 2: the size of the output
#
# Turn the formula into a function.


# %% tags=["exercise"]
def output_size(n, k, stride, padding, dilation):
    return ...


check("output_size", output_size)

# %% [markdown]
# <details><summary>Hint</summary>
#
# `//` divides and rounds down. Padding is added on both sides.
#
# </details>
# <details><summary>Solution</summary>
#
# ```python
# def output_size(n, k, stride, padding, dilation):
#     span = dilation * (k - 1) + 1
#     return (n + 2 * padding - span) // stride + 1
# ```
#
# </details>
#
# ### Exercise 3: your own convolution
#
# Write `convolve` again, now with stride and padding, and without `F.conv2d`. `F.pad(image, [padding] * 4)` adds the
# zeros on all four sides.


# %% tags=["exercise"]
def strided_convolve(image, kernel, stride, padding):
    return ...


check("strided_convolve", strided_convolve)

# %% [markdown]
# <details><summary>Hint</summary>
#
# Pad first. The window for output `(row, column)` then starts at `(row * stride, column * stride)`. Or think about
# which outputs of the plain `convolve` a stride would keep.
#
# </details>
# <details><summary>Solution</summary>
#
# ```python
# def strided_convolve(image, kernel, stride, padding):
#     padded = F.pad(image, [padding] * 4)
#     return convolve(padded, kernel)[::stride, ::stride]
# ```
#
# A stride keeps every second (or third, …) output. A real implementation never computes the ones that it drops.
#
# </details>
#
# The explorer can run your function beside torch's, on a photo shrunk so that a Python loop keeps up. The one below
# has a common bug: it pads by repeating the border pixels, where torch pads with zeros. Move the padding to 0 and
# back, and see where it goes wrong. Then put your `strided_convolve` in its place.


# %%
def repeats_the_border(image, kernel, stride, padding):
    padded = F.pad(image[None], [padding] * 4, mode="replicate")[0]
    return convolve(padded, kernel)[::stride, ::stride]


KernelExplorer("camera", "outline", function=repeats_the_border, padding=1)

# %% [markdown]
# ## 7. Colour and many channels
#
# A colour photo arrives with three channels: red, green and blue. We already know what to do with channels. A kernel
# gets one 3 × 3 grid for each, and all 27 products go into one sum.

# %%
coffee = to_tensor(load_image("coffee"))
show_images(
    {"photo": coffee, "red": coffee[0], "green": coffee[1], "blue": coffee[2]},
    "A red cup and saucer with a white rim, and its three channels. The saucer is bright only in the red one.",
)

# %% [markdown]
# **Predict:** the first kernel below adds the red channel and subtracts the green one. Where will it be strongest?

# %%
redness = torch.stack([blur, -blur, 0 * blur])  # one grid for each of red, green and blue
any_colour_edges = torch.stack([vertical, vertical, vertical]) / 3

kernels = torch.stack([redness, any_colour_edges])
maps = F.conv2d(coffee, kernels)
print("input  ", tuple(coffee.shape), "\nkernels", tuple(kernels.shape), "\noutput ", tuple(maps.shape))
show_images(
    {"photo": coffee, "red minus green": maps[0], "vertical edges": maps[1]},
    "A cup of coffee. The red saucer is strong in the first map and the white rim is near zero; the second has edges.",
    scale=["grey", "signed", "signed"],
    limit=0.6,
)

# %% [markdown]
# It lights up the red saucer, and all but ignores the cup's rim, however bright: white has as much green as red.
#
# Look at the shapes. **Each kernel reads every input channel and writes one output channel.** So a layer's weights
# have the shape (output channels, input channels, $k$, $k$). `torch.nn.Conv2d` is such a layer, with one bias for each
# kernel.
#
# **Predict:** how many numbers does a layer hold that turns 3 channels into 16, with 3 × 3 kernels?

# %%
layer = torch.nn.Conv2d(3, 16, kernel_size=3)
print("weights", tuple(layer.weight.shape), "+ biases", tuple(layer.bias.shape))
print(sum(parameter.numel() for parameter in layer.parameters()), "parameters")

# %% [markdown]
# 16 × 27 weights and 16 biases, whether the photo is a thumbnail or a poster.
#
# ### Exercise 4: one kernel, many channels
#
# `image` has the shape (channels, rows, columns) and `kernels` has (channels, $k$, $k$). Return the single feature
# map, using our `convolve`.


# %% tags=["exercise"]
def convolve_channels(image, kernels):
    return ...


check("convolve_channels", convolve_channels)

# %% [markdown]
# <details><summary>Hint</summary>
#
# `zip(image, kernels)` pairs each channel with its own grid of weights. What happens to the results?
#
# </details>
# <details><summary>Solution</summary>
#
# ```python
# def convolve_channels(image, kernels):
#     return sum(convolve(channel, kernel) for channel, kernel in zip(image, kernels))
# ```
#
# </details>
#
# ## 8. The receptive field
#
# An output of the first layer sees 3 × 3 pixels. An output of the second sees 3 × 3 *of those*, and so more of the
# photo. The part of the input that can affect one output is its **receptive field**.
#
# We can ask torch to show it. The **gradient** of an output says how much it would change if each input pixel changed
# a little, so it is zero for the pixels that the output cannot see. `requires_grad=True` asks torch to track a tensor,
# and `.backward()` puts the gradient in its `.grad`.
#
# **Predict:** how wide is the field after three 3 × 3 layers? And if each has stride 2?


# %%
def seen_by_one_output(strides):
    image = torch.zeros(17, 17, requires_grad=True)
    features = image
    for stride in strides:
        features = conv(features, blur, stride=stride, padding=1)
    middle = len(features) // 2
    features[middle, middle].backward()
    return image.grad != 0


stacks = {"1 layer": [1], "2 layers": [1, 1], "3 layers": [1, 1, 1], "3 layers, stride 2": [2, 2, 2]}
fields = {name: seen_by_one_output(strides) for name, strides in stacks.items()}
widths = {name: int(field.any(dim=0).sum()) for name, field in fields.items()}
show_images(
    {f"{name}\n{widths[name]} pixels wide": field for name, field in fields.items()},
    "Receptive fields as white squares that grow from 3 to 5 to 7 pixels, and to 15 with stride 2.",
)

# %% tags=["nbval-check-output"]
finding("the fields are 3, 5 and 7 pixels wide, and 15 with stride 2", list(widths.values()) == [3, 5, 7, 15])

# %% [markdown]
# Each 3 × 3 layer widens the field by two steps, and a stride of 2 doubles the length of a step for every later layer:
# 1 + 2 + 4 + 8 = 15. That is how a network of tiny kernels comes to see a whole bear.
#
# ## 9. Kernels are learned
#
# We chose every weight so far. In a network nobody does: they start random, and **gradient descent** improves them.
# Let us set it a puzzle. We filter a photo with a hidden kernel, and hand over only the photo and the result. Each
# 3 × 3 patch, with its output, is one training example.

# %%
hidden = torch.tensor([[-1.0, 0, 1], [-2, 0, 2], [-1, 0, 1]]).float()
example = photo[::8, ::8] - photo.mean()  # smaller, and centred on zero, which makes learning easier
wanted = conv(example, hidden)

# %% [markdown]
# Each step measures how wrong the output is (the **loss**), asks for the gradient of the loss with respect to the nine
# weights, and moves them a little the other way. The **learning rate** `lr` sets how far.
#
# **Predict:** which will look right first, the output or the kernel?


# %%
def learn_kernel(seed, steps=600):
    start = 0.5 * torch.randn(3, 3, generator=torch.Generator().manual_seed(seed))
    kernel = start.requires_grad_()
    lr = 1.0
    history, losses = [], []
    for _ in range(steps + 1):
        loss = F.mse_loss(conv(example, kernel), wanted)
        history.append(kernel.detach().clone())
        losses.append(loss.item())
        (gradient,) = torch.autograd.grad(loss, kernel)  # like .backward(), but returns the gradient
        kernel = (kernel - lr * gradient).detach().requires_grad_()
    return history, losses


history, losses = learn_kernel(seed=0)
KernelReplay(history, losses, hidden, example)

# %% [markdown]
# Drag the slider. The output comes first: by step 50 it is hard to tell from the wanted one, while some weights are
# still well off. Neighbouring pixels in a photo are so alike that a wrong weight can be covered for by the one beside
# it, and the last errors take longest to find. Was that a lucky start? Try five.

# %%
runs = [learn_kernel(seed) for seed in range(5)]
early_errors = [(history[50] - hidden).abs().max().item() for history, _ in runs]
final_errors = [(history[-1] - hidden).abs().max().item() for history, _ in runs]
print(f"worst weight at step 50:  off by {min(early_errors):.2f} to {max(early_errors):.2f}")
print(f"worst weight at the end:  off by {min(final_errors):.4f} to {max(final_errors):.4f}")

# %% tags=["nbval-check-output"]
finding("at step 50 some weight is still off by more than 0.1", min(early_errors) > 0.1)
finding("every start ends within 0.01 of the hidden kernel", max(final_errors) < 0.01)

# %% [markdown]
# Change `hidden` to any 3 × 3 kernel and run this section again. Or set `lr` to 2, inside `learn_kernel`: each step then
# overshoots further than the last, until the weights overflow and print as `nan`, "not a number".
#
# A real network is never shown the feature maps that it should produce, only the final answer, such as "this is a 7".
# The same loop then finds whichever kernels help. We train one in lesson 04.
#
# ## Recap
#
# - A convolution slides a kernel over an image, multiplying and adding at each position, to make a feature map.
# - A kernel responds to patches that look like it. Each reads all input channels and writes one output channel.
# - ReLU between layers lets simple features combine into new ones. Without it, the layers collapse into one.
# - Padding, stride and dilation set the output's size. Depth and stride grow the receptive field.
# - The weights are learned by gradient descent.
#
# ## Review questions
#
# <details><summary>1. A kernel's weights sum to 0. What does it give on a plain grey wall?</summary>
#
# Zero, whatever the shade: every pixel has the same value, so the sum is that value times the sum of the weights.
# With zero padding the border is the exception, since the padding looks like an edge.
#
# </details>
# <details><summary>2. A 224 × 224 photo meets a 7 × 7 kernel with stride 2 and padding 3. How large is the output?</summary>
#
# (224 + 6 − 6 − 1) / 2 = 111.5, which rounds down to 111. Add 1: 112 × 112.
#
# </details>
# <details><summary>3. How many parameters has <code>Conv2d(16, 32, kernel_size=3)</code>?</summary>
#
# 32 kernels of 16 × 3 × 3 weights, and 32 biases: 4,640.
#
# </details>
# <details><summary>4. Two 3 × 3 layers see as far as one 5 × 5 layer. Why prefer the two?</summary>
#
# They have fewer weights (18 against 25 for each pair of channels), and a ReLU between them, so they can detect
# combinations that one layer cannot.
#
# </details>
#
# ## Further reading
#
# - Dumoulin and Visin, [A guide to convolution arithmetic for deep learning](https://arxiv.org/abs/1603.07285): every
#   mix of padding and stride, drawn.
# - Araujo, Norris and Sim, [Computing receptive fields of convolutional neural
#   networks](https://distill.pub/2019/computing-receptive-fields/).
# - torch's reference for [`Conv2d`](https://pytorch.org/docs/stable/generated/torch.nn.Conv2d.html).
#
# Next: lesson 02 looks at the same convolution in three more ways, one of which explains why it needs so few weights.
