"""A stand-in for a model, which has an agent call a fixed list of tools and then says FINISHED."""
import contextlib
import http.server
import json
import threading

from harness.servers import Server

FINISHED = "ALL_STEPS_TAKEN"


class Anthropic:
    """The Messages API."""

    @staticmethod
    def count_results(request):
        blocks = (block for turn in request["messages"] if not isinstance(turn["content"], str)
                  for block in turn["content"])
        return sum(block["type"] == "tool_result" for block in blocks)

    @staticmethod
    def stream(name, tool, arguments):
        usage = {"input_tokens": 10, "output_tokens": 10}
        yield "message_start", {"message": {"id": f"msg_{name}", "type": "message", "role": "assistant",
                                            "model": "stand-in", "content": [], "usage": usage}}
        if tool:
            opening = {"type": "tool_use", "id": f"toolu_{name}", "name": tool, "input": {}}
            content = {"type": "input_json_delta", "partial_json": json.dumps(arguments)}
        else:
            opening, content = {"type": "text", "text": ""}, {"type": "text_delta", "text": FINISHED}
        yield "content_block_start", {"index": 0, "content_block": opening}
        yield "content_block_delta", {"index": 0, "delta": content}
        yield "content_block_stop", {"index": 0}
        yield "message_delta", {"delta": {"stop_reason": "tool_use" if tool else "end_turn"}, "usage": usage}
        yield "message_stop", {}


class OpenAI:
    """The Responses API."""

    @staticmethod
    def count_results(request):
        return sum(item.get("type") == "function_call_output" for item in request["input"])

    @staticmethod
    def stream(name, tool, arguments):
        if tool:
            item = {"type": "function_call", "call_id": name, "name": tool, "arguments": json.dumps(arguments)}
        else:
            item = {"type": "message", "id": name, "role": "assistant",
                    "content": [{"type": "output_text", "text": FINISHED}]}
        yield "response.created", {"response": {"id": name}}
        yield "response.output_item.done", {"item": item}
        yield "response.completed", {"response": {"id": name}}


class Google:
    """The Gemini API, whose events have no names."""

    @staticmethod
    def count_results(request):
        return sum("functionResponse" in part for turn in request["contents"] for part in turn["parts"])

    @staticmethod
    def stream(_, tool, arguments):
        part = {"functionCall": {"name": tool, "args": arguments}} if tool else {"text": FINISHED}
        yield None, {"candidates": [{"finishReason": "STOP", "content": {"role": "model", "parts": [part]}}]}


APIS = {"messages": Anthropic, "responses": OpenAI, "streamGenerateContent": Google}


class Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        api = APIS.get(self.path.partition("?")[0].replace(":", "/").rpartition("/")[2])
        if not api:
            return self.send_error(404)
        request = json.loads(body)
        taken = api.count_results(request)
        if request.get("tools"):
            self.server.heard.setdefault(taken, json.dumps(request, ensure_ascii=False))
        # A request without tools is a side job, such as a title for the session.
        left = self.server.steps[taken:] if request.get("tools") else []
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event, data in api.stream(f"step{taken}", *(left[0] if left else (None, None))):
            head, data = (f"event: {event}\n", {"type": event} | data) if event else ("", data)
            self.wfile.write(f"{head}data: {json.dumps(data)}\n\n".encode())

    def log_message(self, *_):
        pass


class Model(Server):
    """Takes a bound socket. `steps` are pairs of a tool's name and its arguments."""

    def __init__(self, *arguments):
        self.steps = ()
        self.heard = {}  # by the number of steps taken: the first request that came after them, as text
        super().__init__(*arguments)

    def handle(self, connection):
        threading.Thread(target=self._respond, args=[connection], daemon=True).start()

    def _respond(self, connection):
        with contextlib.suppress(OSError), connection:
            Handler(connection, ("", 0), self)
