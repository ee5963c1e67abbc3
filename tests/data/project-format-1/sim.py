import json
import sys

gain = float(sys.argv[1])
for line in sys.stdin:
    request = json.loads(line)
    outputs = {"y": [gain * value for value in request["inputs"]["u"]]}
    print(json.dumps({"id": request["id"], "outputs": outputs}), flush=True)
