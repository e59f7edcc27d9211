"""Reads y, X and new rows as doubles, by columns, and prints CatBoost's predictions."""

import sys

import numpy as np
from catboost import CatBoostRegressor

rows, new_rows, columns = map(int, sys.argv[1:])
y, x, new = np.split(np.frombuffer(sys.stdin.buffer.read(), "<f8"), [rows, rows + rows * columns])
model = CatBoostRegressor(verbose=0, allow_writing_files=False)
model.fit(x.reshape(columns, rows).T.copy(), y.copy())
np.savetxt(sys.stdout, model.predict(new.reshape(columns, new_rows).T.copy()))
