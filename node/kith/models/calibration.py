"""Measures a model's range of cosines, so that models with different ranges are weighed alike."""

from msgspec import structs

from kith.errors import ModelError
from kith.models.card import Card, Embedder

# Each passage bears on its query without repeating it, as a typical good hit does.
PAIRS = (
    ("why does bread dough rise", "Yeast feeds on sugars in the flour and gives off gas, which the gluten traps."),
    ("undo my last commit", "git reset moves the branch back and leaves your changes in the working tree."),
    (
        "side effects of statins",
        "Muscle pain was reported by some patients on cholesterol-lowering drugs in the trial.",
    ),
    ("when is the rent due", "The tenant shall pay on the first day of each month, by bank transfer to the landlord."),
    ("lift of a swept wing", "Pressure over the aerofoil was measured in a wind tunnel at several angles of attack."),
    ("trip to the mountains", "We booked the hut for two nights. Bring boots, as the path to the summit is steep."),
    ("fall of the Roman empire", "In 476 Odoacer deposed the last emperor in the west, after decades of invasions."),
    ("printer will not connect", "If the device is offline, restart it and join it to the same wireless network."),
    ("prune apple trees", "In late winter, cut out dead and crossing branches so that light reaches the fruit."),
    ("how interest rates affect prices", "The central bank made borrowing dearer in order to bring inflation down."),
    ("learning the guitar", "Practise changing between open chords slowly, and your fingers will soon harden."),
    ("what was decided about hiring", "Minutes: we agreed to recruit two engineers, with interviews starting in May."),
)


def calibrate(embedder: Embedder) -> Card:
    """The embedder's card, with its dimensions and its usual cosines filled in."""
    import numpy as np

    queries = np.array([embedder.embed_query(query) for query, _ in PAIRS])
    cosines = queries @ embedder.embed_passages([passage for _, passage in PAIRS]).T
    matching = np.eye(len(PAIRS), dtype=bool)
    unrelated, related = float(cosines[~matching].mean()), float(cosines[matching].mean())
    if not related > unrelated:
        raise ModelError("The model does not tell related texts from unrelated ones. Choose an embedding model.")
    measured = {"dimensions": queries.shape[1], "unrelated": round(unrelated, 3), "related": round(related, 3)}
    return structs.replace(embedder.card, **measured)
