"""The specs of a project and its implementations, as kernelindex.com has them."""

from schemagen.vocabulary import (
    choice,
    digest,
    fields,
    listing,
    mapping,
    set_of,
    text,
    token,
    use,
    whole,
)

_PROJECT = fields(
    "A library, person or vendor that makes kernels.",
    {
        "name": text(200, "Its name."),
        "kind?": choice("What it is.", "library individual vendor"),
        "repository?": use("url", "Its code."),
        "homepage?": use("url", "Its home page."),
        "host?": fields(
            "Its account on a hosting service.",
            {
                "kind": choice("The service.", "github huggingface gitlab other"),
                "id": text(200, "Its id there."),
            },
        ),
        "packages?": listing(
            "How it is distributed.",
            fields(
                "A package.",
                {
                    "ecosystem": token("Such as pypi."),
                    "name": text(200, "The package's name."),
                },
            ),
        ),
    },
)

_IMPLEMENTATION = fields(
    "One revision of one kernel. Its project's digest goes in the label `project`.",
    {
        "projectRevision": fields(
            "Which code this is.",
            {
                "repository?": use("url", "Its repository."),
                "commit?": use("commit", "Its commit."),
                "version?": text(
                    100, "With no repository or source: <project>/<provider>@<revision>."
                ),
                "treeDigest?": digest("A digest of its files."),
            },
        ),
        "operation": fields("What it computes.", {"specDigest": digest("The OperationSpec.")}),
        "callable": fields(
            "How it is called.",
            {
                "language": token("Such as triton or cuda."),
                "path?": text(500, "The file with the entry point."),
                "symbol?": text(200, "The entry point."),
                "interface?": token("The calling convention."),
            },
        ),
        "support": fields(
            "Where it is meant to work.",
            {
                "hardwareArchitectures": set_of("Architectures.", token("Such as sm_100.")),
                "dtypes": set_of("Data types.", token("Such as bf16.")),
                "productsTested?": set_of("Devices it was tried on.", text(100, "A product.")),
                "axes?": set_of("Limits on sizes.", text(200, "A limit.")),
                "layouts?": set_of("Memory layouts.", text(50, "A layout.")),
            },
        ),
        "source?": fields(
            "Its source, pinned. `ki add` also takes {file: PATH}.",
            {
                "contentDigest": digest("The SHA-256 of the source artifact."),
                "fileName?": text(200, "The file's name."),
                "sizeBytes?": whole("The file's size.", 1),
            },
        ),
        "buildVariants?": listing(
            "Ways to install it.",
            fields(
                "One way.",
                {
                    "name": use("name", "A name for it."),
                    "requirements?": mapping("What it needs.", text(200, "A version range.")),
                    "install": fields(
                        "How to get it. No command here is ever run by ki.",
                        {
                            "kind": choice("The means.", "git pip package container source"),
                            "repository?": use("url", "A repository."),
                            "commit?": use("commit", "A commit."),
                            "package?": text(200, "A package."),
                            "version?": text(100, "The package's version."),
                            "command?": text(1000, "A command for a person to run."),
                        },
                    ),
                },
            ),
        ),
        "licensing": fields(
            "Its licence. Empty means unknown.",
            {
                "declared?": text(200, "What the author says, as an SPDX expression."),
                "concluded?": text(200, "What a reader of the code concluded."),
                "evidence?": fields(
                    "The licence file.",
                    {
                        "path": text(500, "Its path."),
                        "digest?": digest("Its SHA-256."),
                    },
                ),
            },
        ),
    },
)

SPECS = {"SoftwareProject": _PROJECT, "ImplementationRevision": _IMPLEMENTATION}
