cast({day} as date) + {clock} - to_minutes({offset} // 100 * 60 + {offset} % 100)
