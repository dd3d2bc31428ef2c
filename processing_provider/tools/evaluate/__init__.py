"""The tools of the group 'How accurate are the predictions?': backtests of the predictions."""
