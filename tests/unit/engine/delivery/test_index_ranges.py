"""However the parts of an Indexed Job come and go, no index is in two of them."""

from random import Random

from karmada_py.engine.delivery.index_ranges import index_ranges


def indexes(ranges):
    return sorted(index for each in ranges.values() for index in each)


def test_every_index_is_in_one_part_if_there_is_a_new_cluster_for_each_that_was_lost():
    random = Random(1)
    for _ in range(300):
        total, targets = random.randint(1, 40), {name: random.randint(0, 4) for name in "bdfh"}
        first = index_ranges(total, targets, {})
        assert indexes(first) == list(range(total))
        kept = {name: first[name] for name in random.sample(sorted(first), random.randint(0, 4))}
        assert index_ranges(total, targets, kept) == first

        new = random.sample("acegi", random.randint(0, 5))
        after = index_ranges(total, {name: random.randint(1, 4) for name in (*kept, *new)}, kept)
        assert kept.items() <= after.items()
        assert indexes(after) == sorted(set(indexes(after)))
        if len(new) >= 4 - len(kept):
            assert indexes(after) == list(range(total))
