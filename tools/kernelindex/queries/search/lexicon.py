"""What the words of a query can mean in one ledger."""

from functools import cached_property, lru_cache
from itertools import islice
from string import digits

from kernelindex.model.errors import InputError
from kernelindex.model.records import Operation
from kernelindex.problems import spelling
from kernelindex.queries.standings import Standings
from kernelindex.rules import terms, vocabulary
from kernelindex.rules.terms import names, squash
from kernelindex.rules.vocabulary import Entry, Glossary, Vocabulary


class Lexicon:
    """The vocabulary, with the ledger's own words, and its GPUs and models."""

    def __init__(self, standings: Standings) -> None:
        self._standings, self._view = standings, standings.view

    @cached_property
    def vocabulary(self) -> Vocabulary:
        gpus = (name for gpu in self.gpus for name in gpu)
        return _vocabulary(tuple(gpus), self._view.in_tip(vocabulary.FILE))

    @cached_property
    def gpus(self) -> list[list[str]]:
        """The names that each known GPU goes by."""
        known = self._standings.gpus.all()
        return [[gpu.model, gpu.architecture, gpu.vendor] for gpu in known]

    def readings(self, name: str, value: str) -> list[str]:
        """A value that a record states for a filter, and all else that it stands for."""
        if name == "dtype":
            return [spelling.dtype(value)]
        if name == "license":
            return [value, *self.vocabulary.licence_classes(value)]
        if name == "gpu" and (gpu := self._standings.gpus.find(value)):
            return [value, gpu.architecture]
        return [value]

    def models(self, typed: str) -> list[str]:
        """The models of this name; or else those with it in their names; or else the longest
        inside it, as `llama-3-1-8b` is inside `Meta-Llama-3.1-8B-Instruct`."""
        name = typed.rpartition("/")[2]
        key, known = squash(name), self.stated("model")
        same = (model for model in known if squash(model) == key)
        longer = (model for model in known if names(key, model))
        return (
            [*filter(self._is_tagged, same)]
            or [*filter(self._is_tagged, longer)]
            or self._longest_inside(name, known)
        )

    def _longest_inside(self, name: str, known: list[str]) -> list[str]:
        """The last series in a name says how it is built: `DeepSeek-R1-Distill-Llama-8B` is a
        Llama, and has none of the operations of `deepseek-r1`. `Distill` stands for a series
        that this ledger may not know."""

        def is_series(stem: str) -> bool:
            opening = (model for model in known if _stems(model)[:1] == [stem])
            return stem == "distill" or any(map(self._is_tagged, opening))

        last = set(islice(filter(is_series, reversed(_stems(name))), 1))
        inside = (m for m in known if names(squash(m), name) and last <= set(_stems(m)))
        return sorted(filter(self._is_tagged, inside), key=len, reverse=True)[:1]

    def stated(self, field: str) -> list[str]:
        """Every value of a filter that the cache has seen. The tree may lack some."""
        sql = "SELECT DISTINCT value FROM stated WHERE field = ? ORDER BY 1"
        return [value for (value,) in self._view.cache.query(sql, [field])]

    def _is_tagged(self, model: str) -> bool:
        sql = "SELECT digest FROM facts JOIN operations USING (key) WHERE field = ? AND value = ?"
        digests = (digest for (digest,) in self._view.cache.query(sql, ["model", model]))
        return any(
            model in terms.described(self._view.metadata(operation))["model"]
            for digest in digests
            if (operation := self._view.get(Operation, digest))
        )


def _stems(name: str) -> list[str]:
    """Its words without their versions: `qwen` for `Qwen3`."""
    return [stem for word in terms.split(name) if (stem := word.rstrip(digits))]


@lru_cache(maxsize=4)
def _vocabulary(gpus: tuple[str, ...], own: bytes) -> Vocabulary:
    dtypes = [Entry("dtype", dtype, [name], []) for name, dtype in spelling.DTYPES.items()]
    known = Glossary([*dtypes, *(Entry("gpu", name, [], []) for name in gpus)], [])
    try:
        added = [vocabulary.parse_vocabulary(own)]
    except InputError:  # `ki validate` reports it, and queries must go on meanwhile
        added = []
    return Vocabulary([vocabulary.shipped(), known, *added])
