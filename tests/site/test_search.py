"""The front page's search against `ki search`, which is the authority."""

import pytest
from playwright.sync_api import expect

from support import workload

QUERIES = [
    *(
        "RMS-Norm",
        "rms_norm gpu:B200 dtype:bfloat16",
        '"fused add"',
        "llama gemm",
        "核",
        "\uff32\uff2d\uff33 norm",
    ),
    *("gpu:h100,a100", "gpu:200", 'gpu:"nvidia h100" tiled', "dtype:fp8 gpu:sm_100 moe"),
    *("has:source rmsnorm", "has:licence norm", "licence:mit", "license:apache gemm m=8"),
    *("language:cuda_cpp", "language:triton", "source:board", "source:sol rope", "status:failed"),
    *("status:retracted,superseded", "evidence:disputed", "evidence>=verified", "constructor=1"),
    *("rows>8", "rows = 8,4096", "rows!=8", "batch_size==7 hidden_size<=4096", "seq_len<130"),
    *("colour:red", "gpu:", "gpu=b200", "rows>1.5", "status:fine", "--", "a::b", "toString:x"),
]
IN_PAGE = """(text) => {
  window.prepared ??= Query.prepare(window.ledgerRuns);
  try {
    const found = Query.search(prepared, Query.parse(prepared, text));
    return found.map(({ group, runs }) => [group.id, runs.map((run) => [run.id, run.rank])]);
  } catch (error) {
    if (error.name !== "Error") throw error;
    return "refused";
  }
}"""


def by_command(ledger, text):
    result = ledger.ki("search", "--all", "--json", "--", text)
    if result.status == 2:
        return "refused"
    return [
        [
            group["group"][7:],
            [[e["run"][7:], e.get("rank")] for e in group["entries"] + group["unranked"]],
        ]
        for group in result.json["groups"]
    ]


@pytest.mark.parametrize("which", ["site", "catalog_site"])
def test_the_page_finds_what_the_command_finds(request, visit, which):
    site = request.getfixturevalue(which)
    page = visit(site)
    page.add_script_tag(url="assets/runs.js")
    found = {text: page.evaluate(IN_PAGE, text) for text in QUERIES}
    assert [text for text in QUERIES if found[text] != by_command(site.ledger, text)] == []
    assert sum(each not in ([], "refused") for each in found.values()) >= 15


def test_every_menu_option_finds_something(site, visit):
    page = visit(site)
    page.add_script_tag(url="assets/runs.js")
    terms = page.locator("option[value*=':']").evaluate_all("(all) => all.map((o) => o.value)")
    assert len(terms) > 8
    assert [term for term in terms if page.evaluate(IN_PAGE, term) in ([], "refused")] == []


def test_long_answers_come_a_part_at_a_time(ledger, build, visit):
    for size in range(1, 22):
        ledger.add_run(parts=[workload(size)])
    for ns in range(1, 5):
        ledger.add_run(ns, parts=[workload(1)])
    page = visit(build(ledger), "index.html?q=rmsnorm")
    groups = page.locator("#groups article")
    expect(groups).to_have_count(20)
    page.get_by_role("button", name="Show 2 more runs").click()
    expect(groups.first.get_by_role("row")).to_have_count(5)
    page.get_by_role("button", name="Show more groups").click()
    expect(groups.last).to_contain_text("rows=21")
    expect(groups.last.get_by_role("link").first).to_be_focused()
