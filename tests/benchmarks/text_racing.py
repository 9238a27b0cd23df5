"""Race woodduck on tables of text, against a notebook's TF-IDF and against skore."""

from measure import SHARED, table
from racing import by_contestant, mean, race


def figures(scratch, options):
    manifests = [SHARED / "data" / "text" / "manifest.csv", *filter(None, [options.text_data])]
    rows = []
    for manifest in manifests:
        results = race(manifest, ["woodduck", "tfidf", "skore"], options)
        seconds, loss = by_contestant(results)
        ratios = [loss.standard / loss.tfidf, loss.standard / loss.skore]
        ratios += [seconds.tfidf / seconds.standard, seconds.skore / seconds.standard]
        rows += [[name, *(f"{own[name]:.3f}" for own in ratios)] for name in loss.index]
        rows.append(["**geometric mean**", *(f"**{mean(own):.3f}**" for own in ratios)])
    header = ["Table", "Loss against tfidf's", "Against skore's", "Times sooner than tfidf"]
    return table([*header, "Than skore"], rows)
