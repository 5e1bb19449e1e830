<?xml version="1.0" encoding="UTF-8"?>
<component type="desktop-application">
  <id>org.askfirst.Settings</id>
  <name>Agent Permissions</name>
  <summary>See and change what coding agents may do</summary>
  <metadata_license>MIT</metadata_license>
  <project_license>MIT</project_license>
  <developer_name>The askfirst authors</developer_name>
  <description>
    <p>
      With askfirst, an AI coding agent, or any command, has access to its project and little else. When the program
      reaches for a folder, a host, a socket or a device beyond that, it pauses until you allow or deny it.
    </p>
    <p>This window shows each agent's permissions, the requests that wait, the live runs and the log.</p>
  </description>
  <launchable type="desktop-id">org.askfirst.Settings.desktop</launchable>
  <url type="homepage">https://example.org/askfirst</url>
  <provides>
    <binary>askfirst</binary>
  </provides>
  <releases>
    <release version="0.2.0" date="2026-12-31"/>
    <release version="0.1.0" date="2026-12-25"/>
  </releases>
  <content_rating type="oars-1.1"/>
</component>
