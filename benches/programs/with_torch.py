"""The three programs in plain PyTorch. Each has several versions, since no one suits every mode."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TypeVar, cast

import torch
from torch import Tensor

# These are the examples' constants. If one differs, so do the answers.
YEAR_1994 = (731, 1096)
SEPTEMBER_2_1998 = 2436
GROUPS = 6
ITERATIONS, K, D = 10, 32, 8
TOLERANCE, BATCH = 1e-8, 10

Run = Callable[[], Tensor]
Function = TypeVar("Function", bound=Callable[..., object])


@dataclass(frozen=True)
class Data:
    """The arrays that the Rust half wrote."""

    folder: Path
    device: str

    def load(self, name: str, dtype: torch.dtype) -> Tensor:
        raw = bytearray((self.folder / name).read_bytes())
        return torch.frombuffer(raw, dtype=dtype).to(self.device, copy=True)


@dataclass(frozen=True)
class Mode:
    """A way to run PyTorch code."""

    compiled: bool
    graph: bool

    def __str__(self) -> str:
        return ("compiled" if self.compiled else "eager") + (", in a graph" if self.graph else "")

    def compile(self, function: Function) -> Function:
        if not self.compiled:
            return function
        return cast(Function, torch.compile(function, fullgraph=True, dynamic=False))

    def record(self, run: Run) -> Run:
        """Makes a CUDA graph of `run`, which is first called once."""
        if not self.graph:
            return run
        side = torch.cuda.Stream()
        side.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(side):
            run()
        torch.cuda.current_stream().wait_stream(side)
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            result = run()

        # The default keeps alive the tensors that the graph reads.
        def replay(_recorded: Run = run) -> Tensor:
            graph.replay()
            return result

        return replay


def add_by_index(keys: Tensor, columns: list[Tensor], groups: int) -> Tensor:
    """Sums each column by key. Spreading a group over many slots makes fewer atomics collide."""
    copies = 1024
    slots = keys.long() * copies + torch.arange(len(keys), device=keys.device) % copies
    sums = [column.new_zeros(groups * copies).index_add_(0, slots, column) for column in columns]
    return torch.stack(sums, 1).view(groups, copies, -1).sum(1)


def add_by_mask(keys: Tensor, columns: list[Tensor], groups: int) -> Tensor:
    """The same with a sum for each group and column, which the compiler can fuse."""
    masks = [keys == group for group in range(groups)]
    sums = [torch.where(mask, column, 0).sum() for mask in masks for column in columns]
    return torch.stack(sums).view(groups, -1)


def add_by_product(keys: Tensor, columns: list[Tensor], groups: int) -> Tensor:
    """The same as a product with a one-hot matrix, for floats."""
    one_hot = torch.arange(groups, device=keys.device)[:, None] == keys
    return one_hot.to(columns[0].dtype) @ torch.stack(columns, 1)


Add = Callable[[Tensor, list[Tensor], int], Tensor]


def line_items(data: Data) -> list[Tensor]:
    small = [
        data.load(name, torch.uint8) for name in ("quantity", "discount", "tax", "flag", "status")
    ]
    return [data.load("ship", torch.int16), data.load("price", torch.int32), *small]


def q1(add: Add, data: Data, mode: Mode) -> Run:
    def query(*table: Tensor) -> Tensor:
        ship, price, quantity, discount, tax, flag, status = table
        keys = torch.where(ship <= SEPTEMBER_2_1998, 2 * flag + status, GROUPS)
        discounted = (price * (100 - discount)).long()
        columns = [
            quantity,
            price,
            discounted,
            discounted * (100 + tax),
            discount,
            torch.ones_like(tax),
        ]
        if add is add_by_mask:
            return add(keys, columns, GROUPS)
        # The rows that the filter drops go to one more group.
        return add(keys, [column.long() for column in columns], GROUPS + 1)[:GROUPS]

    return mode.record(partial(mode.compile(query), *line_items(data)))


def q6(data: Data, mode: Mode) -> Run:
    def query(ship: Tensor, price: Tensor, quantity: Tensor, discount: Tensor) -> Tensor:
        in_year = (ship >= YEAR_1994[0]) & (ship < YEAR_1994[1])
        counts = in_year & (quantity < 24) & (discount >= 5) & (discount <= 7)
        return (price * (discount * counts)).sum()

    return mode.record(partial(mode.compile(query), *line_items(data)[:4]))


def nearest_by_product(points: Tensor, centres: Tensor) -> Tensor:
    return torch.addmm(centres.square().sum(1), points, centres.T, alpha=-2).argmin(1)


def nearest_by_gaps(points: Tensor, centres: Tensor) -> Tensor:
    """The compiler can fuse this one, and store no distances."""
    distances = (points[:, 0, None] - centres[:, 0]).square()
    for d in range(1, D):
        distances = distances + (points[:, d, None] - centres[:, d]).square()
    return distances.argmin(1)


def kmeans(nearest: Callable[[Tensor, Tensor], Tensor], add: Add, data: Data, mode: Mode) -> Run:
    @mode.compile
    def iterate(points: Tensor, centres: Tensor) -> Tensor:
        sums = add(nearest(points, centres), [*points.unbind(1), torch.ones_like(points[:, 0])], K)
        return torch.where(sums[:, D:] > 0, sums[:, :D] / sums[:, D:], centres)

    points = data.load("points", torch.float32).view(-1, D)

    def run() -> Tensor:
        centres = points[:K].clone()
        for _ in range(ITERATIONS):
            centres = iterate(points, centres)
        return centres

    return mode.record(run)


Product = Callable[[Tensor], Tensor]


def csr(rows: Tensor, columns: Tensor, values: Tensor, _mode: Mode) -> Product:
    """PyTorch's own sparse product, which the compiler does not take."""
    side = len(rows) - 1
    matrix = torch.sparse_csr_tensor(rows, columns, values, (side, side), check_invariants=True)
    return partial(torch.mv, matrix)


def padded(rows: Tensor, columns: Tensor, values: Tensor, mode: Mode) -> Product:
    """A gather from rows that are padded to one length. The padding is not timed."""
    places = rows[:-1] + torch.arange(int(rows.diff().max()), device=rows.device)[:, None]
    is_entry = places < rows[1:]
    places = places * is_entry
    columns, values = columns[places], values[places] * is_entry

    @mode.compile
    def multiply(p: Tensor) -> Tensor:
        return (values * p[columns]).sum(0)

    return multiply


def solve(form: Callable[[Tensor, Tensor, Tensor, Mode], Product], data: Data, mode: Mode) -> Run:
    rows, columns = data.load("rows", torch.int32), data.load("columns", torch.int32)
    multiply = form(rows, columns, data.load("values", torch.float64), mode)
    b = data.load("b", torch.float64)
    x, r, p, rr = torch.zeros_like(b), b.clone(), b.clone(), b @ b

    @mode.compile
    def advance(q: Tensor) -> None:
        # The compiler fuses a sum of products, and eager mode has a kernel for `dot`.
        alpha = rr / ((p * q).sum() if mode.compiled else p @ q)
        x.addcmul_(p, alpha)
        r.addcmul_(q, -alpha)
        next_rr = (r * r).sum() if mode.compiled else r @ r
        if mode.compiled:
            p.copy_(r + next_rr / rr * p)
        else:
            torch.addcmul(r, p, next_rr / rr, out=p)
        rr.copy_(next_rr)

    def iterate() -> Tensor:
        for _ in range(BATCH):
            advance(multiply(p))
        return rr

    batch = mode.record(iterate)

    def run() -> Tensor:
        x.zero_()
        r.copy_(b)
        p.copy_(b)
        enough = TOLERANCE**2 * rr.copy_(b @ b).item()
        for _ in range(0, len(b), BATCH):
            if batch().item() <= enough:
                break
        return x

    return run


@dataclass(frozen=True)
class Job:
    """A job's versions, and how near to our answer theirs must be."""

    versions: dict[str, Callable[[Data, Mode], Run]]
    relative_error: float = 0
    absolute_error: float = 0


JOBS = {
    "q1": Job({"index_add": partial(q1, add_by_index), "masks": partial(q1, add_by_mask)}),
    "q6": Job({"mask": q6}),
    "kmeans": Job(
        {
            "addmm and index_add": partial(kmeans, nearest_by_product, add_by_index),
            "addmm and one-hot": partial(kmeans, nearest_by_product, add_by_product),
            "gaps and index_add": partial(kmeans, nearest_by_gaps, add_by_index),
            "gaps and one-hot": partial(kmeans, nearest_by_gaps, add_by_product),
        },
        absolute_error=1e-3,
    ),
    "solve": Job(
        {"CSR": partial(solve, csr), "padded rows": partial(solve, padded)}, relative_error=1e-5
    ),
}
