<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-mrc">
    <comment>MRC tilt series or volume</comment>
    <icon name="unwedge"/>
    <glob pattern="*.mrc" weight="60"/>
    <glob pattern="*.mrcs"/>
    <!-- Other formats use these endings too, and keep them where they claim them. -->
    <glob pattern="*.st" weight="40"/>
    <glob pattern="*.ali" weight="40"/>
    <glob pattern="*.rec" weight="40"/>
    <magic priority="40">
      <match type="string" offset="208" value="MAP "/>
    </magic>
  </mime-type>
</mime-info>
