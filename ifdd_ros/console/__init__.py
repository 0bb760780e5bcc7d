"""The operator's web page. It shows the server's snapshots and passes on orders, and no more."""
