"""What gateway and worker share: settings, job table, file store and dispatch."""
