"""mem0 on pgvector, with Bob's embedding model and no chat model. A line of JSON in, a line out.

It imports nothing of Bob's, so it can run in another environment. It makes a database, and drops it at the end.
"""

import json
import os
import sys
import time
import uuid
from functools import cache

import numpy as np
import psycopg
import spacy
from fastembed import TextEmbedding
from fastembed.common.model_description import ModelSource, PoolingType
from mem0 import Memory
from mem0.utils.lemmatization import lemmatize_for_bm25

MODEL = "Xenova/all-MiniLM-L6-v2"


class Worker:
    def __init__(self, address: str) -> None:
        spacy.load("en_core_web_sm")  # Without it mem0 quietly skips its keyword and entity steps.
        source = ModelSource(hf=MODEL)
        TextEmbedding.add_custom_model(MODEL, PoolingType.MEAN, True, source, 384, "onnx/model_quantized.onnx")
        self.address = address
        self.memory = self.open("memories")
        self.lemmas = cache(lemmatize_for_bm25)
        self.vector = cache(lambda text: np.array(self.memory.embedding_model.embed(text)))

    def open(self, table: str) -> Memory:
        store = {"connection_string": self.address, "collection_name": table, "embedding_model_dims": 384}
        memory = Memory.from_config(
            {
                "vector_store": {"provider": "pgvector", "config": store},
                "embedder": {"provider": "fastembed", "config": {"model": MODEL, "embedding_dims": 384}},
                "llm": {"provider": "openai", "config": {"api_key": "never used"}},
            }
        )
        for tables in (memory.vector_store, memory.entity_store):
            tables.create_col()
        return memory

    def add(self, rows: list[list[str]]) -> None:
        for scope, ref, text in rows:
            self.memory.add(text, user_id=scope, metadata={"ref": ref}, infer=False)

    def load(self, table: str, rows: list[list]) -> None:
        """Copy into a new table the rows that `add` would write. A row's text is its parts, joined."""
        self.memory = self.open(table)
        with psycopg.connect(self.address, autocommit=True) as connection:
            found = "SELECT indexname, indexdef FROM pg_indexes WHERE tablename = %s AND indexname LIKE '%%idx'"
            indexes = connection.execute(found, [table]).fetchall()
            for name, _ in indexes:
                connection.execute(f"DROP INDEX {name}")
            with connection.cursor().copy(f"COPY {table} FROM STDIN") as copy:
                numbers = "[" + ",".join(["%.5f"] * 384) + "]"
                for scope, ref, parts in rows:
                    vector = sum(map(self.vector, parts))
                    lemmas = " ".join(map(self.lemmas, parts))
                    payload = {"data": " ".join(parts), "text_lemmatized": lemmas, "user_id": scope, "ref": ref}
                    copy.write_row(
                        [uuid.uuid4(), numbers % tuple((vector / np.linalg.norm(vector)).tolist()), json.dumps(payload)]
                    )
            connection.execute("SET maintenance_work_mem = '1GB'")
            for _, definition in indexes:
                connection.execute(definition)
            connection.execute(f"VACUUM ANALYZE {table}")

    def ask(self, scope: str, texts: list[str]) -> list[tuple[list[int], float]]:
        answers = []
        for text in texts:
            started = time.perf_counter()
            found = self.memory.search(text, filters={"user_id": scope}, top_k=10)["results"]
            answers.append(([int(hit["metadata"]["ref"]) for hit in found], time.perf_counter() - started))
        return answers


def main() -> None:
    replies, sys.stdout = sys.stdout, sys.stderr
    server, name = os.environ["BENCHMARK_POSTGRES"], f"mem0_benchmark_{uuid.uuid4().hex}"
    with psycopg.connect(server, autocommit=True) as admin:
        admin.execute(f"CREATE DATABASE {name} ENCODING 'UTF8' TEMPLATE template0")
        try:
            worker = Worker(f"{server.rpartition('/')[0]}/{name}")
            for verb, arguments in map(json.loads, sys.stdin):
                print(json.dumps(getattr(worker, verb)(**arguments)), file=replies, flush=True)
        finally:
            admin.execute(f"DROP DATABASE {name} WITH (FORCE)")


if __name__ == "__main__":
    main()
