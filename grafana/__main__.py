from grafana.build import FOLDER, documents

for name, text in documents().items():
    (FOLDER / name).write_bytes(text.encode())
    print(FOLDER / name)
