"""`python -m mogao`."""

from mogao.cli.app import main

if __name__ == "__main__":
    main()
