def discover(problem, chosen, workers):
    return []
