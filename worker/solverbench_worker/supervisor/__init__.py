"""The process that starts, watches and ends attempts.

    worker -- guardian -- supervisor -- command
                      |             \\-- template -- Python cell
                      \\-- tracer

Templates are forked from the supervisor, so its modules import little: each cell pays for every page.
A function's supervisor runs under that function's Python, which may be 3.10 and have no package installed.
"""
