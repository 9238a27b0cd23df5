"""Forecasts of many steps ahead, for many series, scored by backtests."""
