default_install_hook_types: [pre-commit, pre-merge-commit]
repos:
  - repo: local
    hooks:
      - id: kernelindex
        name: ki validate
        entry: sh .ci/ki validate --staged
        language: system
        # pre-commit passes no deleted files or symlinks, so ki asks git what changed.
        always_run: true
        pass_filenames: false
        stages: [pre-commit, pre-merge-commit]
