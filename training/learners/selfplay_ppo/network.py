"""A `TrainableMLP` that compiled code can run, for sparse inputs and narrow layers.

At these sizes numpy spends most of its time on moving activations through the caches, and on multiplying by 0. Here a
block of rows goes forward, through the loss and backward while it is in the fastest cache:

    copy_parameters(network)
    for start in range(0, len(rows), BLOCK):
        forward(network, rows[start : start + BLOCK])
        ...  # write over network.outputs the loss's gradient by them
        backward(network, rows[start : start + BLOCK])
    collect_gradients(network)
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ....agents.learned.network import Floats32
from ....envs.intrinsics import TILE_COLUMNS, TILE_ROWS, load_tile, plus_product, store_tile, where_positive
from ....envs.jit import Kernel, rule
from ..backprop import TrainableMLP, refuse_divergence
from ..tiles import padded, plus_matmul, rounded_up, zero_tile
from .sparse import Rows, SparseInputs, SparseRows, entries

BLOCK = 32  # rows
_STRIP = 64  # outputs of the first layer that are summed at once
_TALL, _NARROW = 2 * TILE_ROWS, TILE_COLUMNS // 2  # a tile for a few outputs
_ONE = np.ones((1, 1), np.float32)


class Layer(NamedTuple):
    weight: Floats32  # (outputs, inputs), as the optimiser has it
    bias: Floats32
    weight_gradient: Floats32
    bias_gradient: Floats32
    # The rest is padded.
    forwards: Floats32  # the weight, (inputs, outputs)
    backwards: Floats32  # and (outputs, inputs)
    biases: Floats32  # in each row of a tile
    outputs: Floats32  # of one block, and on the way back the gradient by them
    weight_sums: Floats32  # the gradient by `forwards` in the first layer, and by `backwards` in the others
    bias_sums: Floats32  # that by `biases`


class Network(NamedTuple):
    """An input is `origin` plus the first parts of a row of `inputs`. `SparseInputs` explains `stacked`."""

    layers: tuple[Layer, ...]
    inputs: SparseRows
    parts: int
    origin: Floats32
    stacked: Rows
    outputs: Floats32  # the last layer's


class SparseMLP(TrainableMLP):
    def __init__(self, inputs: SparseInputs, views: int, widths: Sequence[int], seed: int) -> None:
        """It reads the first `views` of each row of inputs. `widths` are its layers', the last one's included."""
        origin = inputs.origin[: sum(inputs.widths[:views])]
        super().__init__([len(origin), *widths], seed, clip=1, track_every=4)
        pairs = zip(self.parameters[::2], self.parameters[1::2], strict=True)
        layers = tuple(_new_layer(weight, bias, index == 0) for index, (weight, bias) in enumerate(pairs))
        self.network = Network(layers, inputs.rows, views, origin, inputs.stacked, layers[-1].outputs)
        self._gradients = [array for layer in layers for array in (layer.weight_gradient, layer.bias_gradient)]

    def descend(self, learning_rate: float) -> None:
        """Take an optimiser step on the gradients that were last collected."""
        refuse_divergence(self._gradients[-1])
        self._optimizer.step(self._gradients, learning_rate)


def bind(kernel: Kernel[..., Any], *arguments: Any) -> Callable[..., Any]:
    """Return the kernel with its first arguments fixed. The others must have the same types in every call."""
    entry = None

    def call(*others: Any) -> Any:
        nonlocal entry
        entry = entry or kernel.entry(*arguments, *others)  # looking it up takes as long as a hundred rows
        return entry(*arguments, *others)

    return call


def _new_layer(weight: Floats32, bias: Floats32, is_first: bool) -> Layer:
    outputs, inputs = weight.shape
    width = rounded_up(outputs, _STRIP) if is_first else outputs
    return Layer(
        weight,
        bias,
        weight_gradient=np.zeros_like(weight),
        bias_gradient=np.zeros_like(bias),
        forwards=padded(inputs, width),
        backwards=padded(outputs, inputs),
        biases=padded(_TALL, width),
        outputs=padded(BLOCK, width),
        weight_sums=padded(inputs, width) if is_first else padded(outputs, inputs),
        bias_sums=padded(TILE_ROWS, width),
    )


@rule
def copy_parameters(network: Network) -> None:
    for index, layer in enumerate(network.layers):
        for output in range(len(layer.bias)):
            bias = layer.bias[output]
            for column in range(layer.weight.shape[1]):
                weight = layer.forwards[column, output] = layer.backwards[output, column] = layer.weight[output, column]
                if index == 0:
                    bias += weight * network.origin[column]
            for row in range(_TALL):
                layer.biases[row, output] = bias
    for column in network.stacked:
        _add_row(network.layers[0].forwards, column - 1, column)


@rule
def forward(network: Network, rows: Rows) -> None:
    """Fill in the outputs for at most `BLOCK` rows."""
    layers = network.layers
    _sparse_forward(network, rows, layers[0], len(layers) > 1)
    for index in range(1, len(layers)):
        is_last = index == len(layers) - 1
        if is_last and len(layers[index].bias) <= _NARROW:
            _narrow_forward(layers[index - 1], layers[index])
        else:
            _dense_forward(layers[index - 1], layers[index], not is_last)


@rule
def backward(network: Network, rows: Rows) -> None:
    """Add to the sums, once the outputs of `forward` are overwritten with the gradient by them."""
    layers = network.layers
    network.outputs[len(rows) :].fill(0)
    for index in range(len(layers) - 1, 0, -1):
        _dense_backward(layers[index - 1], layers[index])
    _sparse_backward(network, rows, layers[0])
    for layer in layers:
        for column in range(0, len(layer.bias), TILE_COLUMNS):
            tile = load_tile(layer.bias_sums, 0, column, TILE_ROWS, TILE_COLUMNS)
            for row in range(0, BLOCK, TILE_ROWS):
                delta = load_tile(layer.outputs, row, column, TILE_ROWS, TILE_COLUMNS)
                tile = plus_product(tile, load_tile(_ONE, 0, 0, 1, 1), delta)
            store_tile(layer.bias_sums, 0, column, tile)


@rule
def collect_gradients(network: Network) -> None:
    """Turn the sums into the gradients by the parameters, and leave them at 0."""
    for column in network.stacked[::-1]:
        _add_row(network.layers[0].weight_sums, column, column - 1)
    for index, layer in enumerate(network.layers):
        for output in range(len(layer.bias)):
            total = np.float32(0)
            for row in range(TILE_ROWS):
                total += layer.bias_sums[row, output]
            layer.bias_gradient[output], gradient = total, layer.weight_gradient[output]
            for column in range(len(gradient)):
                if index == 0:
                    gradient[column] = layer.weight_sums[column, output] + total * network.origin[column]
                else:
                    gradient[column] = layer.weight_sums[output, column]
        layer.weight_sums.fill(0)
        layer.bias_sums.fill(0)


@rule
def _add_row(matrix: Floats32, row: int, to: int) -> None:
    for column in range(0, matrix.shape[1], TILE_COLUMNS):
        tile = load_tile(matrix, to, column, 1, TILE_COLUMNS)
        other = load_tile(matrix, row, column, 1, TILE_COLUMNS)
        store_tile(matrix, to, column, plus_product(tile, load_tile(_ONE, 0, 0, 1, 1), other))


@rule
def _sparse_forward(network: Network, rows: Rows, layer: Layer, relu: bool) -> None:
    columns, values = network.inputs.columns, network.inputs.values
    for strip in range(0, len(layer.bias), _STRIP):
        for index in range(len(rows)):
            tile = load_tile(layer.biases, 0, strip, 1, _STRIP)
            for entry in entries(network.inputs, rows[index], network.parts):
                weights = load_tile(layer.forwards, columns[entry], strip, 1, _STRIP)
                tile = plus_product(tile, load_tile(values, 0, entry, 1, 1), weights)
            store_tile(layer.outputs, index, strip, where_positive(tile, tile) if relu else tile)


@rule
def _sparse_backward(network: Network, rows: Rows, layer: Layer) -> None:
    columns, values = network.inputs.columns, network.inputs.values
    for strip in range(0, len(layer.bias), _STRIP):
        for index in range(len(rows)):
            delta = load_tile(layer.outputs, index, strip, 1, _STRIP)
            for entry in entries(network.inputs, rows[index], network.parts):
                tile = load_tile(layer.weight_sums, columns[entry], strip, 1, _STRIP)
                tile = plus_product(tile, load_tile(values, 0, entry, 1, 1), delta)
                store_tile(layer.weight_sums, columns[entry], strip, tile)


@rule
def _dense_forward(before: Layer, layer: Layer, relu: bool) -> None:
    for column in range(0, len(layer.bias), TILE_COLUMNS):
        for row in range(0, BLOCK, TILE_ROWS):
            tile = load_tile(layer.biases, 0, column, TILE_ROWS, TILE_COLUMNS)
            tile = plus_matmul(tile, before.outputs, row, layer.forwards, column, len(before.bias))
            store_tile(layer.outputs, row, column, where_positive(tile, tile) if relu else tile)


@rule
def _narrow_forward(before: Layer, layer: Layer) -> None:
    for row in range(0, BLOCK, _TALL):
        tile = load_tile(layer.biases, 0, 0, _TALL, _NARROW)
        for inner in range(len(before.bias)):
            factors = load_tile(before.outputs, row, inner, _TALL, 1)
            tile = plus_product(tile, factors, load_tile(layer.forwards, inner, 0, 1, _NARROW))
        store_tile(layer.outputs, row, 0, tile)


@rule
def _dense_backward(before: Layer, layer: Layer) -> None:
    delta, inputs = layer.outputs, before.outputs
    for column in range(0, len(before.bias), TILE_COLUMNS):
        for row in range(0, len(layer.bias), TILE_ROWS):
            tile = load_tile(layer.weight_sums, row, column, TILE_ROWS, TILE_COLUMNS)
            store_tile(layer.weight_sums, row, column, plus_matmul(tile, delta.T, row, inputs, column, BLOCK))
        for row in range(0, BLOCK, TILE_ROWS):
            tile = plus_matmul(zero_tile(), delta, row, layer.backwards, column, len(layer.bias))
            activations = load_tile(inputs, row, column, TILE_ROWS, TILE_COLUMNS)
            store_tile(inputs, row, column, where_positive(tile, activations))
