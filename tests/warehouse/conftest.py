from fixtures.shop_runs import command, new_file  # noqa: F401
