"""Messages in the shapes that their vendors document. Each envelope has an id of its own."""


def zendesk(id, subject, body, event="ticket.created"):
    return {
        "account_id": 5550123,
        "id": "0b1f6c1e-52b7-4a0c-9d3e-6f0e8a1c7d42",
        "subject": f"zen:ticket:{id}",
        "time": "2027-01-02T10:20:03.412Z",
        "type": f"zen:event-type:{event}",
        "zendesk_event_version": "2022-11-06",
        "detail": {
            "id": id,
            "subject": subject,
            "description": body,
            "priority": "HIGH",
            "status": "NEW",
            "tags": ["vip"],
            "type": "QUESTION",
            "via": {"channel": "email"},
        },
        "event": {"meta": {"sequence": {"id": 39313930383633353634323835, "position": 1}}},
    }


def freshdesk(id, subject, body):
    return {
        "id": int(id),
        "subject": subject,
        "description": f"<div>{body}</div>",
        "description_text": body,
        "requester_id": 129,
        "priority": 1,
        "status": 2,
    }


def jira(id, subject, body, event="jira:issue_created"):
    return {
        "id": 2,
        "timestamp": 1798885203412,
        "webhookEvent": event,
        "issue": {"id": "99291", "key": id, "fields": {"summary": subject, "description": body}},
    }


def jira_v3(id, subject, body):
    start, end = body[:3], body[3:]  # Bold type splits a word between two nodes.
    words = [
        {"type": "text", "text": start, "marks": [{"type": "strong"}]},
        {"type": "text", "text": end},
    ]
    document = {"type": "doc", "version": 1, "content": [{"type": "paragraph", "content": words}]}
    return jira(id, subject, document)


def intercom(id, subject, body, topic="conversation.user.created"):
    source = {"type": "conversation", "id": "403918", "subject": subject, "body": body}
    return {
        "type": "notification_event",
        "id": "notif_5d1c7a90",
        "topic": topic,
        "data": {
            "type": "notification_event_data",
            "item": {"type": "conversation", "id": id, "source": source},
        },
    }


def change(op, after, before=None):
    source = {"connector": "postgresql", "table": "tickets"}
    return {"before": before, "after": after, "source": source, "op": op, "ts_ms": 1798885203412}


def debezium(id, subject, body):
    return change("c", {"id": int(id), "subject": subject, "body": body})


def debezium_with_schema(id, subject, body):
    schema = {"type": "struct", "name": "helpdesk.public.tickets.Envelope", "fields": []}
    return {"schema": schema, "payload": debezium(id, subject, body)}


def bare(id, subject, body):
    return {"id": id, "subject": subject, "body": body}


def cloudevent(id, subject, body):
    return {
        "specversion": "1.0",
        "type": "com.example.ticket.created",
        "source": "/helpdesk",
        "id": "A234-1234",
        "subject": f"tickets/{id}",
        "datacontenttype": "application/json",
        "data": bare(id, subject, body),
    }


SHAPES = {
    "default": [bare],
    "zendesk": [zendesk],
    "freshdesk": [freshdesk],
    "jira": [jira, jira_v3],
    "intercom": [intercom],
    "debezium": [debezium, debezium_with_schema],
    "cloudevents": [cloudevent, bare],  # In binary mode the value is the bare data.
}
