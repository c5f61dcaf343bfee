site_name: sparsa
site_description: Sparse linear algebra on GPUs and CPUs
site_dir: build/site
use_directory_urls: false
hooks: [scripts/manual_sources.py]

nav:
  - index.md
  - Guide:
      - install.md
      - first-solve.md
      - time-stepping.md
      - coupled.md
      - plots.md
      - scipy.md
      - packages.md
      - gradients.md
      - mpi.md
      - petsc.md
      - kernels.md
      - amgx.md
  - Reference:
      - python.md
      - signatures.md
      - cpp.md
      - c.md
      - c-reference.md
      - command-line.md
      - solvers.md
      - multigrid.md
      - preconditioners.md
      - direct.md
      - batches.md
      - eigenvalues.md
      - least-squares.md
      - exponential.md
      - matrices.md
      - files.md
      - devices.md
      - vulkan.md
  - performance.md
  - architecture.md
  - contributing.md

validation:
  omitted_files: warn
  anchors: warn
  unrecognized_links: warn

theme:
  name: readthedocs
  navigation_depth: 2
extra_css: [site.css]

markdown_extensions:
  - def_list
  - pymdownx.highlight: { use_pygments: false }
  - pymdownx.superfences
  - toc: { permalink: true }

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [python]
          options:
            extensions: [scripts/manual_docstrings.py]
            filters: ["!^_"]
            heading_level: 2
            inherited_members: true
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_root_heading: true
            show_source: false
