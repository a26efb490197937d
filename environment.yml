# For Windows, and for a small install with no GPU libraries. A test keeps this in step with pyproject.toml.
#   conda env create -f environment.yml
#   conda activate convbook
#   pip install --no-deps -e .
#   convbook notebooks
name: convbook
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11
  - pip
  - anywidget>=0.9.21,<1
  - beautifulsoup4>=4.12
  - fastai>=2.8.7,<3
  - fastprogress>=1.0.3,!=1.1.0,!=1.1.1,!=1.1.2,!=1.1.3,!=1.1.4,!=1.1.5
  - filelock>=3.16
  - huggingface_hub>=0.30
  - ipywidgets>=7.7.1,<9
  - jupyterlab>=4.2,<5
  - matplotlib-base>=3.10,<4
  - numpy>=2.1,<3
  - openpyxl>=3.1,<4
  - pandas>=2.2,<4
  - pillow>=11.3
  - pillow-heif>=1.0
  - platformdirs>=4.3
  - pooch>=1.8,<2
  - safetensors>=0.5
  - scikit-learn>=1.6,<2
  - scipy>=1.14,<2
  - threadpoolctl>=3.5,<4
  - timm>=1.0.20,<2
  - pytorch-cpu>=2.8,<3
  - torchvision>=0.23,<1
  - tqdm>=4.67,<5
  # conda-forge's fastai 2.8.7 fails with a newer fastcore.
  - fastcore<2
  # For the tests. Playwright's Python package is not needed to learn; without it the browser tests skip.
  - python-build>=1.2
  - hypothesis>=6.100
  - jupytext>=1.16
  - mypy>=1.15
  - nbclient>=0.10
  - nbval>=0.11
  - psutil>=6
  - pytest>=8
  - pyyaml>=6
  - ruff>=0.12
