from offscope.cli import run_and_exit

if __name__ == "__main__":  # The processes that read import this module too.
    run_and_exit()
