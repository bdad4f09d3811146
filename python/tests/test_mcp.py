"""`pipeline mcp`, driven by the protocol's official Python client."""

import asyncio
import json
from pathlib import Path
from typing import Any

import pandas as pd
import tablebayes
from mcp import Client, StdioServerParameters
from tablebayes import Model

CHURN = "churn = 'Yes'"


def serve(*models: str) -> Client:
    return Client(StdioServerParameters(command="pipeline", args=["mcp", *models]))


async def call(client: Client, tool: str, **arguments: Any) -> dict[str, Any]:
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content
    assert json.loads(result.content[0].text) == result.structured_content
    return result.structured_content


async def refusal(client: Client, tool: str, **arguments: Any) -> str:
    result = await client.call_tool(tool, arguments)
    assert result.is_error
    return result.content[0].text


def test_the_five_tools(model: Model, customers: pd.DataFrame) -> None:
    async def converse() -> None:
        async with serve(model.path) as client:
            tools = (await client.list_tools()).tools
            assert {tool.name for tool in tools} == {"describe", "query", "why", "search", "score"}
            assert all(tool.annotations.read_only_hint for tool in tools)

            columns = {column["name"]: column for column in (await call(client, "describe"))["columns"]}
            assert set(columns["contract"]["values"]) == set(customers.contract)
            assert columns["tenure"]["max"] == str(customers.tenure.max())
            assert columns["customer_id"]["skipped"]

            groups = (await call(client, "query", target=CHURN, by=["contract"], given=None))["groups"]
            churned = customers[customers.churn == "Yes"].contract.value_counts().to_dict()
            assert {group["by"]["contract"]: group["hits"] for group in groups} == churned
            compared = await call(client, "query", target=CHURN, given="senior = 1", versus="senior = 0")
            assert compared == model.query(CHURN, "senior = 1", versus="senior = 0").to_dict()
            effect = {"do": ["contract=One year"], "adjust": ["internet"]}
            assert await call(client, "query", target=CHURN, **effect) == model.query(CHURN, **effect).to_dict()

            assert await call(client, "why", target=CHURN) == model.why(CHURN).to_dict()
            hits = (await call(client, "search", text="contract", target="churn", limit=2))["hits"]
            assert [hit["target"] for hit in hits] == ["churn", "churn"]
            rows = customers.head(3).drop(columns="churn")
            scores = (await call(client, "score", rows=rows.to_dict("records"), target=CHURN))["rows"]
            assert [row["probability"] for row in scores] == model.score(rows, CHURN).probability.tolist()

    asyncio.run(converse())


def test_errors_say_how_to_mend_the_call(model: Model) -> None:
    async def converse() -> None:
        async with serve(model.path) as client:
            assert 'did you mean "tenure"' in await refusal(client, "query", target="tenur > 3")
            assert "Call describe" in await refusal(client, "query", target="contract = 'Weekly'")
            assert "single quotes" in await refusal(client, "query", target="churn = = 1")
            assert "use IN or OR" in await refusal(client, "query", target=CHURN, given="senior = 0 AND senior = 1")
            assert '"given"' in await refusal(client, "query", target=CHURN, where="senior = 1")
            assert "must be a list" in await refusal(client, "query", target=CHURN, by="contract")
            assert "needs `target`" in await refusal(client, "why")
            assert 'one of ["churn"]' in await refusal(client, "describe", model="other")
            assert "lower limit" in await refusal(client, "query", target=CHURN, by=["tenure", "payment", "contract"], limit=999)

    asyncio.run(converse())


def test_several_models_paging_and_new_runs(model: Model, tmp_path: Path) -> None:
    codes = [f"code {i:03}" for i in range(400)]
    constants = {f"a constant column with a long name, number {i}": 1 for i in range(400)}
    frame = pd.DataFrame({"code": codes * 10, "side": ["left", "right"] * 2000, **constants})
    out = tmp_path / "wide.bn"
    tablebayes.build(frame, out=out, include="code").close()

    async def pages(client: Client, **arguments: Any) -> list[list[dict[str, Any]]]:
        found, page = [], {"next_offset": 0}
        while "next_offset" in page:
            page = await call(client, "describe", model="wide", offset=page["next_offset"], **arguments)
            found.append(page["columns"])
        assert len(found) > 1
        return found

    async def converse() -> None:
        async with serve(model.path, str(out)) as client:
            assert 'one of ["churn" "wide"]' in await refusal(client, "query", target="count(*)")
            assert (await call(client, "query", model="churn", target="count(*)"))["value"] == 4930
            assert sorted(column["name"] for page in await pages(client) for column in page) == sorted(frame.columns)
            assert sorted(value for (column,) in await pages(client, column="code") for value in column["values"]) == codes
            groups = await call(client, "query", model="wide", target="count(*)", by=["code"])
            assert (len(groups["groups"]), groups["group_count"]) == (50, 400)

            tablebayes.build(frame[["side"]].head(100), out=out).close()
            assert (await call(client, "query", model="wide", target="count(*)"))["value"] == 100

    asyncio.run(converse())
