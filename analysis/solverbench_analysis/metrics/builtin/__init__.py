"""The built-in metrics. To add one, write its class and list it in `METRICS` of the same file.

A campaign file is checked against these modules before any run, so they import nothing heavy at the top.
A formula works on the object that it is handed.
"""
