from fixtures.shop_runs import command, new_file, shop_run  # noqa: F401
