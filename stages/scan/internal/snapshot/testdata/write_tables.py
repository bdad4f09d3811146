"""Writes the Delta and Iceberg tables of tables.zip, each with the rows that another program reads from it.

    python write_tables.py spark    # pyspark 4.1.2; SPARK_JARS lists Delta 4.1.0 and Iceberg 1.11.0
    python write_tables.py python   # deltalake 1.7.0, pyiceberg[sql-sqlite,pyiceberg-core] 0.12.0
    python write_tables.py pack     # replaces tables.zip

The rows of table T are in rows/T.parquet, and those of its snapshot S in rows/T@S.parquet. Under this Spark,
Delta 4.1.0 cannot alter a table, and fails just after it has written a V2 checkpoint. So deltalake reads the rows
of Spark's Delta tables, where it can, and the tests alter those tables' logs themselves.
"""

import datetime
import decimal
import os
import shutil
import sys
import traceback
import zipfile
from pathlib import Path
from typing import Any

ROOT = Path("/tmp/lake-tables")
ROWS = ROOT / "rows"


def orders(first: int, end: int) -> str:
    return f"""SELECT /*+ COALESCE(1) */ int(id) AS id, if(id % 4 = 0, 'bad', 'ok') AS status,
        float(id % 7 / 2) AS amount, element_at(array('north', 'a b/c=%', NULL), int(id % 3) + 1) AS region,
        named_struct('x', int(id % 5), 'y', string(id % 2)) AS point FROM range({first}, {end})"""


TYPED_KEYS = """SELECT /*+ COALESCE(1) */ id, id % 2 = 0 AS flag, date_add(DATE '2024-02-28', int(id % 2)) AS day,
    timestamp_seconds(1700000000.25 + id % 2) AS moment, CAST(id % 2 - 1.25 AS DECIMAL(9, 2)) AS price,
    if(id % 2 = 0, '007', '12') AS code, if(id % 2 = 0, NULL, 5) AS n FROM range(20)"""


class Spark:
    def __init__(self) -> None:
        from pyspark.sql import SparkSession

        os.environ.update(SPARK_LOCAL_IP="127.0.0.1", SPARK_LOCAL_HOSTNAME="localhost")
        settings = {
            "jars": os.environ["SPARK_JARS"],
            "driver.host": "127.0.0.1",
            "driver.bindAddress": "127.0.0.1",
            "driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
            "ui.enabled": "false",
            "ui.showConsoleProgress": "false",
            "sql.shuffle.partitions": "1",
            "sql.codegen.wholeStage": "false",
            "sql.session.timeZone": "UTC",
            "sql.warehouse.dir": "/tmp/lake-tables-warehouse",
            "databricks.delta.snapshotPartitions": "1",
            "sql.extensions": "io.delta.sql.DeltaSparkSessionExtension,"
            "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions",
            "sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
            "sql.catalog.lake": "org.apache.iceberg.spark.SparkCatalog",
            "sql.catalog.lake.type": "hadoop",
            "sql.catalog.lake.cache-enabled": "false",
            "sql.catalog.lake.warehouse": str(ROOT),
        }
        builder = SparkSession.builder.master("local[1]")
        for name, value in settings.items():
            builder = builder.config("spark." + name, value)
        self.session = builder.getOrCreate()

    def run(self, kind: str, name: str, *steps: Any) -> None:
        """Runs each step, a statement or a function, and saves the table's rows. $T stands for the table."""
        name = f"spark_{kind}_{name}"
        table = f"delta.`{ROOT / name}`" if kind == "delta" else f"lake.{name}"
        try:
            for step in steps:
                if callable(step):
                    step(name)
                else:
                    self.session.sql(step.replace("$T", table)).collect()
            if kind == "delta":
                return
            scratch = ROOT / "scratch"
            self.session.sql(f"SELECT * FROM {table}").coalesce(1).write.mode("overwrite").parquet(str(scratch))
            next(scratch.glob("*.parquet")).rename(ROWS / f"{name}.parquet")
            shutil.rmtree(scratch)
        except Exception:  # the other tables are still worth writing, since Spark is slow to start
            print("FAILED", name, traceback.format_exc()[-1500:], flush=True)

    def delete_by_equality(self, name: str) -> None:
        """Commits an equality delete, which only Flink and Iceberg's own API write."""
        iceberg = self.session._jvm.org.apache.iceberg
        table = iceberg.spark.Spark3Util.loadIcebergTable(self.session._jsparkSession, "lake." + name)
        folder = ROOT / name / "data" / "equal"
        self.session.sql("SELECT 3 AS id").coalesce(1).write.parquet(str(folder))
        path = next(folder.glob("*.parquet"))
        ids = self.session.sparkContext._gateway.new_array(self.session._jvm.int, 1)
        ids[0] = 1
        file = iceberg.FileMetadata.deleteFileBuilder(table.spec()).ofEqualityDeletes(ids).withPath(str(path))
        file = file.withFileSizeInBytes(path.stat().st_size).withRecordCount(1).build()
        table.newRowDelta().addDeletes(file).commit()


def with_spark() -> None:
    spark = Spark()
    spark.session.conf.set("spark.sql.parquet.outputTimestampType", "TIMESTAMP_MICROS")
    spark.run(
        "delta",
        "vectors",
        f"""CREATE TABLE $T USING delta PARTITIONED BY (region) TBLPROPERTIES ('delta.enableDeletionVectors' = true,
            'delta.checkpointPolicy' = 'v2', 'delta.checkpointInterval' = 2) AS {orders(0, 300)}""",
        "DELETE FROM $T WHERE id % 10 = 1",
        "DELETE FROM $T WHERE id BETWEEN 100 AND 149",
    )
    spark.run(
        "delta",
        "mapped",
        f"""CREATE TABLE $T USING delta PARTITIONED BY (region) TBLPROPERTIES ('delta.columnMapping.mode' = 'name',
            'delta.enableTypeWidening' = true, 'delta.checkpointInterval' = 4) AS {orders(0, 60)}""",
    )
    spark.run(
        "delta",
        "ids",
        f"""CREATE TABLE $T USING delta PARTITIONED BY (flag, day, moment, price, code, n) TBLPROPERTIES (
            'delta.columnMapping.mode' = 'id', 'delta.checkpointPolicy' = 'v2', 'delta.checkpointInterval' = 1)
            AS {TYPED_KEYS}""",
    )
    for name, version in ("positions", 2), ("vectors", 3):
        spark.run(
            "iceberg",
            name,
            f"""CREATE TABLE $T USING iceberg PARTITIONED BY (region) TBLPROPERTIES ('format-version' = '{version}',
                'write.delete.mode' = 'merge-on-read', 'write.update.mode' = 'merge-on-read',
                'write.delete.granularity' = '{"partition" if version == 2 else "file"}') AS {orders(0, 200)}""",
            f"INSERT INTO $T {orders(200, 300)}",
            "DELETE FROM $T WHERE id % 10 = 1",
            "UPDATE $T SET status = 'new' WHERE id = 6",
            "ALTER TABLE $T RENAME COLUMN point.x TO z",
            "ALTER TABLE $T DROP COLUMN status",
            "ALTER TABLE $T ADD COLUMN status STRING",
            "ALTER TABLE $T ALTER COLUMN amount TYPE DOUBLE",
            "INSERT INTO $T VALUES (300, 0.1, 'south', NULL, 'late')",
        )
    spark.run(
        "iceberg",
        "v1",
        f"""CREATE TABLE $T USING iceberg PARTITIONED BY (days(moment), code) TBLPROPERTIES ('format-version' = '1',
            'write.metadata.compression-codec' = 'gzip', 'write.avro.compression-codec' = 'zstd') AS {TYPED_KEYS}""",
        "DELETE FROM $T WHERE id = 3",
    )
    hive = ROOT / "spark_iceberg_imported" / "hive"
    keys = "flag BOOLEAN, day DATE, code STRING, n INT"
    spark.run(
        "iceberg",
        "imported",
        f"CREATE TABLE $T (id BIGINT, {keys}) USING iceberg PARTITIONED BY (flag, day, code, n)",
        lambda _: (
            spark.session.sql(f"SELECT id, flag, day, code, n FROM ({TYPED_KEYS})")
            .write.partitionBy("flag", "day", "code", "n")
            .parquet(str(hive))
        ),
        f"CALL lake.system.add_files('$T', '`parquet`.`{hive}`')",
        "ALTER TABLE $T RENAME COLUMN id TO number",
    )
    orc = "TBLPROPERTIES ('write.format.default' = 'orc')"
    spark.run("iceberg", "orc", f"CREATE TABLE $T USING iceberg {orc} AS SELECT 1 AS id")
    spark.run("iceberg", "equality", f"CREATE TABLE $T USING iceberg AS {orders(0, 10)}", spark.delete_by_equality)
    spark.session.stop()


def night(first: int, end: int) -> Any:
    """Rows whose columns all take the same values each night, but for the id."""
    import pyarrow as pa

    ids = range(first, end)
    return pa.table(
        {
            "id": list(ids),
            "status": ["bad" if i % 4 == 0 else "ok" for i in ids],
            "size": [i % 5 for i in ids],
            "region": [("north", "a b/c=%", None)[i % 3] for i in ids],
        }
    )


def typed() -> Any:
    import pyarrow as pa

    moment = datetime.datetime(2024, 3, 1, 12, 30, 0, 250000)
    return pa.table(
        {
            "id": [1, 2],
            "flag": [True, None],
            "day": [datetime.date(1969, 12, 31), None],
            "local": [moment, None],
            "moment": [moment.replace(tzinfo=datetime.UTC), None],
            "price": pa.array([decimal.Decimal("1.25"), None], pa.decimal128(9, 2)),
            "code": ["007", "1"],
            "tags": [["a", "b"], None],
            "parts": [[{"k": 1, "v": "x"}], []],
            "extra": pa.array([[("a", 1)], None], pa.map_(pa.string(), pa.int64())),
            "bytes": [b"\x00\x01", None],
            'it\'s "odd"': [1.5, None],
        }
    )


def with_python() -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq
    from deltalake import DeltaTable, QueryBuilder, write_deltalake
    from pyiceberg.catalog.sql import SqlCatalog

    def save_delta(name: str, snapshot: str = "") -> None:
        rows = QueryBuilder().register("t", DeltaTable(ROOT / name)).execute("SELECT * FROM t").read_all()
        pq.write_table(pa.table(rows), ROWS / f"{name}{snapshot}.parquet")

    save_delta("spark_delta_vectors")
    save_delta("spark_delta_ids")

    path = ROOT / "delta_nights"
    write_deltalake(path, night(0, 600), partition_by=["region"])
    save_delta(path.name, "@0")
    write_deltalake(path, night(600, 900), mode="append")
    DeltaTable(path).create_checkpoint()
    save_delta(path.name, "@1")
    DeltaTable(path).optimize.compact()
    write_deltalake(path, night(900, 1200), mode="append")
    save_delta(path.name, "@3")
    DeltaTable(path).delete("id < 200")
    save_delta(path.name)
    write_deltalake(ROOT / "delta_typed", typed(), partition_by=["flag", "day", "local", "moment", "price", "code"])
    save_delta("delta_typed")

    catalog = SqlCatalog("lake", uri="sqlite:///:memory:", warehouse=ROOT.as_uri())
    catalog.create_namespace("db")

    def create(name: str, rows: Any) -> Any:
        return catalog.create_table("db." + name, rows.schema, location=(ROOT / name).as_uri())

    def save_iceberg(table: Any, snapshot: str = "") -> None:
        pq.write_table(table.scan().to_arrow(), ROWS / f"{table.name()[-1]}{snapshot}.parquet")

    table = create("iceberg_nights", night(0, 3))
    with table.update_spec() as spec:
        spec.add_identity("region")
    table.append(night(0, 600))
    table.manage_snapshots().create_tag(table.current_snapshot().snapshot_id, "first").commit()
    save_iceberg(table, "@first")
    table.append(night(600, 900))
    save_iceberg(table, f"@{table.current_snapshot().snapshot_id}")
    table.delete("id < 200")
    with table.update_schema() as schema:
        schema.rename_column("size", "weight")
    save_iceberg(table)
    table = create("iceberg_typed", typed())
    table.append(typed())
    save_iceberg(table)


def pack() -> None:
    with zipfile.ZipFile(Path(__file__).with_name("tables.zip"), "w", zipfile.ZIP_DEFLATED) as archive:
        for path in sorted(ROOT.rglob("*")):
            if path.is_file() and path.suffix != ".crc":
                archive.write(path, path.relative_to(ROOT))


if __name__ == "__main__":
    ROWS.mkdir(parents=True, exist_ok=True)
    {"spark": with_spark, "python": with_python, "pack": pack}[sys.argv[1]]()
