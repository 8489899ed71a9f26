"""The search loop: one head, a run of anchors, and every lane that each anchor may meet."""

import numpy as np

from mdr_spark.jit import lean_kernel
from mdr_spark.mdr.kernels.adding import add_carriers
from mdr_spark.mdr.kernels.carriers import list_carriers
from mdr_spark.mdr.kernels.heads import count_head, score_head
from mdr_spark.mdr.kernels.outright import place_factor, score_subset
from mdr_spark.mdr.kernels.screening import note_bars, screen
from mdr_spark.mdr.kernels.shapes import GROUP, STRIPS, Anchors, Gain, Head, Search


@lean_kernel
def sweep(search: Search, head: Head, anchors: Anchors, gain: Gain | None) -> None:
    """Offer to the top lists every combination of the head, an anchor and a lane from that anchor's first."""
    pieces, lanes, work = search.pieces, search.lanes, search.work
    n_anchors, n_cells = len(anchors.numbers), len(head.cells)
    note_bars(search)
    if not head.is_counted:
        list_carriers(head.cells, head.everyone, np.int64(1), pieces, head.carriers)
    list_carriers(head.cells, anchors.levels, anchors.n_listed, pieces, work.carriers)
    if gain is not None:
        place = len(gain.model.n_levels) - lanes.members.shape[1] - 1
        for anchor in range(n_anchors):
            place_factor(gain.model, place, anchors.levels[anchor])
            score_subset(gain.model, (2 << place) - 1, pieces, search.method, gain.floors[anchor])
    for sheet in range(anchors.first_lane[0] // GROUP // lanes.n_groups, len(lanes.sheets)):
        if not head.is_counted:
            count_head(search, head, sheet)
            if gain is not None:
                score_head(search, head, sheet)
        for first in range(0, n_anchors, anchors.batch):
            size = min(anchors.batch, n_anchors - first)
            first_strip = (anchors.first_lane[first] // GROUP - sheet * lanes.n_groups) * lanes.n_planes
            first_layer = max(first_strip, 0) // STRIPS
            wanted = first * n_cells, size * n_cells, n_anchors * n_cells, anchors.n_listed, first_layer
            add_carriers(lanes.sheets[sheet], pieces, work.carriers, wanted, work)
            screen(search, head, anchors, (first, size, sheet), gain)
