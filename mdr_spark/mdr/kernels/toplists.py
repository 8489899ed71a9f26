"""The best combinations of each column. Equal statistics go to the first in input order."""

import numpy as np

from mdr_spark.jit import subroutine
from mdr_spark.mdr.kernels.shapes import Rules, TopLists


@subroutine
def _beats(statistic: float, members: np.ndarray, other_statistic: float, others: np.ndarray) -> bool:
    if statistic != other_statistic:
        return statistic > other_statistic
    for index in range(len(members)):
        if members[index] != others[index]:
            return members[index] < others[index]
    return False


@subroutine
def admit(members: np.ndarray, rules: Rules) -> bool:
    """Sort the members, and say whether they make a combination that the search wants."""
    for index in range(1, len(members)):
        while index and members[index - 1] > members[index]:
            members[index - 1], members[index] = members[index], members[index - 1]
            index -= 1
    wanted = len(members) == 0 or (len(members) == 1 and rules.in_set[members[0]])
    for later in range(len(members)):
        for earlier in range(later):
            a, b = members[earlier], members[later]
            if a == b or abs(rules.locus[a] - rules.locus[b]) < rules.min_distance:
                return False
            wanted |= (rules.in_set[a] and rules.in_against[b]) or (rules.in_set[b] and rules.in_against[a])
    return wanted


@subroutine
def offer(lists: TopLists, column: int, statistic: float, members: np.ndarray) -> None:
    statistics, held = lists.statistics[column], lists.members[column]
    if not _beats(statistic, members, statistics[0], held[0]):
        return
    place = 0
    while 2 * place + 1 < lists.capacity[column]:
        worse = 2 * place + 1
        if worse + 1 < lists.capacity[column]:
            worse += _beats(statistics[worse], held[worse], statistics[worse + 1], held[worse + 1])
        if not _beats(statistic, members, statistics[worse], held[worse]):
            break
        statistics[place] = statistics[worse]
        for index in range(len(members)):
            held[place, index] = held[worse, index]
        place = worse
    statistics[place] = statistic
    for index in range(len(members)):
        held[place, index] = members[index]
