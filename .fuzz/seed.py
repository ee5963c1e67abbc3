"""Fills `corpus/` with seeds and dictionaries, made from the project's models, docs and test data."""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CORPUS = ROOT / ".fuzz" / "corpus"
EXTREMES = ["0", "-1", "1e308", "1e-308", "1e18", "4999", "18446744073709551615", "nan", "inf", "é", "\ufeff"]


def read_files(*patterns: str) -> str:
    return "\n".join(path.read_text() for pattern in patterns for path in sorted(ROOT.glob(pattern)))


def find_quoted_strings(*patterns: str) -> list[str]:
    """What stands in quotes or backticks in these files."""
    found = re.findall(r'"((?:[^"\\]|\\.)*)"|`([^`\n]+)`', read_files(*patterns), re.DOTALL)
    return [(string or code).replace("\\\n", "").replace("\\n", "\n") for string, code in found]


def generate_models() -> Iterator[str]:
    for path in sorted(ROOT.glob("models/*/*.toml")):
        if match := re.search(r'^model = "(.*)"\n', problem := path.read_text(), re.MULTILINE):
            text = f"{problem[match.end() :]}\n---\n{(path.parent / match[1]).read_text()}"
            yield re.sub(" *#.*", "", text)
    blocks = re.findall(r"```toml\n(.*?)```", read_files("docs/models.md"), re.DOTALL)
    for model in blocks + find_quoted_strings("tests/it/equations/*.rs"):
        if "[variables]" in model:
            yield f"horizon = 2\nstep = 0.5\n[requirements]\nr = 'always (x < 2)'\n---\n{model}"


def generate_tables() -> Iterator[str]:
    for path in sorted(ROOT.glob("tests/data/port/*.csv")):
        text = "\n".join(path.read_text().splitlines()[:5])
        yield from [text, "A title\n\n" + text.replace(",", ";").replace(".", ",")]
    header = "system,property,instance,falsified,robustness,simulations,parameters,times,input\n"
    yield header + 'AT,AT1,2,yes,-1,9,,,"[0 100 0; 5 90 0]"\nCC,CC1,1,no,,300,,,\n'
    yield header + 'SC,SCa,1,yes,-1,9,,"[0; 5]","[4; 4.01]"\n'
    yield header + 'F16,F16a,1,yes,-1,9,"[4040 540 0.7 -1.2 -0.8]",,\n'


def write_corpus(target: str, seeds: Iterable[str], words: Iterable[str]) -> None:
    (CORPUS / target).mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(sorted(set(seeds))):
        (CORPUS / target / f"seed-{number}").write_text(seed)
    short = sorted({word for word in [*words, *EXTREMES] if 0 < len(word.encode()) <= 24})
    escaped = ("".join(f"\\x{byte:02x}" for byte in word.encode()) for word in short)
    (CORPUS / f"{target}.dict").write_text("".join(f'"{word}"\n' for word in escaped))


def main() -> None:
    spellings = find_quoted_strings("crates/stl/src/stl/parser/*.rs")
    texts = find_quoted_strings(
        "crates/stl/tests/stl/*.rs", "docs/requirements.md", "docs/migration.md", "docs/problem-file.md"
    )
    cases = [
        json.loads(line)["formula"]
        for line in read_files("crates/stl/tests/data/rtamt-cases.jsonl").splitlines()
    ]
    write_corpus("formula", texts + cases, spellings)
    write_corpus("requirement_file", texts + [f"phi := {case}" for case in cases], spellings)
    write_corpus(
        "model",
        generate_models(),
        spellings + find_quoted_strings("src/problem/model/*.rs", "src/problem/definition/*.rs"),
    )
    run = (
        read_files("tests/data/run-format-1/journal.jsonl")
        + "---\n"
        + read_files("tests/data/run-format-1/result.json")
    )
    held = '{"event":"held","requirement":0,"trigger":0}\n'
    write_corpus("journal", [run, held + run], find_quoted_strings("docs/run-folder.md", "docs/commands.md"))
    lines = re.findall(r"\{.*\}", read_files("docs/protocol.md"))
    parts = '{"id":1,"more":true,"outputs":{"speed":[0,NaN]}}\n{"id":1,"outputs":{"speed":[true]}}'
    timed = '{"id":1,"more":true,"time":[0],"outputs":{"speed":[2]}}\n' + "\n".join(lines)
    write_corpus(
        "reply", [*lines, parts, parts.replace("NaN", "2"), timed], find_quoted_strings("docs/protocol.md")
    )
    write_corpus(
        "result_file",
        generate_tables(),
        find_quoted_strings("crates/stl/src/signal/csv/*.rs", "src/experiment/competition/*.rs"),
    )


if __name__ == "__main__":
    main()
