"""The process that starts, watches and ends attempts.

    worker -- guardian -- supervisor -- command
                      |             \\-- template -- Python cell
                      \\-- tracer

Templates are forked from the supervisor, so its modules import little: each cell pays for every page.
"""
