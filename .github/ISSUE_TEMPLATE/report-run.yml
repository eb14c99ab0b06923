name: Report an issue with a run
description: A result is wrong, wrongly credited, or should not have been published.
title: "Issue with a run: "
body:
  - type: markdown
    attributes:
      value: >-
        A published record never changes. If the report holds, a maintainer adds a correction,
        which is shown wherever the run is and to anyone who verifies a citation of it.
  - type: input
    id: run
    attributes:
      label: Run
      description: Its digest or citation, from its page or from `ki show`.
      placeholder: sha256:…
    validations:
      required: true
  - type: dropdown
    id: reason
    attributes:
      label: Reason
      options: [incorrect_result, wrong_attribution, license_issue, comparability, other]
    validations:
      required: true
  - type: textarea
    id: text
    attributes:
      label: What is wrong, and how do you know?
      description: This issue is public. Point to anything private; do not paste it.
    validations:
      required: true
