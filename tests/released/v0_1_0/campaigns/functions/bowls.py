def bowl(centre):
    def evaluate(x):
        return sum((float(value) - centre) * (float(value) - centre) for value in x)

    return {"evaluate": evaluate, "bounds": [(-5, 5)] * 2, "optimum": 0}
