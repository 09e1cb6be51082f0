//! Processes, time, sockets and the file system.
