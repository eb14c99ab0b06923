name: Add a reproduction or note
description: Say what happened when you ran a published kernel yourself.
title: "Reproduction: "
body:
  - type: markdown
    attributes:
      value: >-
        A note is shown under the run's "Replications and notes", for good and under your name.
        It changes neither rank nor evidence. To add it yourself, run
        `ki attest RUN --type TYPE --text TEXT` and open a pull request.
  - type: input
    id: run
    attributes:
      label: Run
      description: Its digest or citation, from its page or from `ki show`.
      placeholder: sha256:…
    validations:
      required: true
  - type: dropdown
    id: type
    attributes:
      label: Type
      options: [reproduced, could_not_reproduce, environment_note, regression_observed]
    validations:
      required: true
  - type: textarea
    id: text
    attributes:
      label: What you did and saw
      description: The GPU, driver, library versions and command, in at most 2,000 characters.
    validations:
      required: true
  - type: input
    id: measured
    attributes:
      label: The time that you measured
      placeholder: 8.1 us
  - type: input
    id: url
    attributes:
      label: A link to your logs or code
      placeholder: https://…
