"""What the window, the command line and Python all call.

Long work is a generator of events: to cancel it, stop iterating.
"""
