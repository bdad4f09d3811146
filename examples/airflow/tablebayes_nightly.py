"""Check the day's partition for drift, and then add it to the model. Drift fails the run, for a person to look at."""

from datetime import datetime

from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG

DRIFT = 'pipeline drift "$MODEL" --table "$PARTITION" --ignore "$DATES" --threshold "$THRESHOLD" --log-format json --json'
UPDATE = 'pipeline update "$MODEL" --table "$PARTITION" --log-format json --json'
SETTINGS = {
    "MODEL": "s3://lake/models/flights.bn",
    "PARTITION": "s3://lake/flights/{{ ds }}/",
    "DATES": "month,day,time_hour",
    # One day's weather takes the flights past the default of 0.1. Set this above what past partitions give.
    "THRESHOLD": "1",
}

with DAG("tablebayes_nightly", schedule="30 2 * * *", start_date=datetime(2026, 1, 1), catchup=False):
    drift = BashOperator(task_id="drift", bash_command=DRIFT, env=SETTINGS, append_env=True)
    # A retry is safe: an update never counts a file twice.
    update = BashOperator(task_id="update", bash_command=UPDATE, env=SETTINGS, append_env=True, retries=2)
    drift >> update
