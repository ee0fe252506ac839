"""Observing which files a run uses, with ptrace, stopping only at the calls that a seccomp filter names.

calls    the system calls of each architecture, and the filter
kernel   ptrace and seccomp themselves
tracer   the process that answers each stop
watcher  what a call means for the files
peak     the memory peak of a command
log      the memory that the tracer shares with the supervisor
handle   the supervisor's side
"""
