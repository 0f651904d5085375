"""The Celery worker that holds the weights."""
